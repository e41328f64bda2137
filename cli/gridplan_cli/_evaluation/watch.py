"""Following a run through the file that verifiers appends to."""

from dataclasses import dataclass

from gridplan_cli._reporting.read import Failure, RecordedError, TraceFollower

# These are about one request. Other tasks may well succeed.
REQUEST_FAULTS = (400, 413, 422)


@dataclass
class Watch:
    """What a run's rollouts have come to."""

    traces: TraceFollower
    done: int = 0
    errors: int = 0
    timeouts: int = 0
    streak: int = 0
    """How many of the latest rollouts the server failed in a row."""
    fault: str = ""
    status: int | None = None

    def catch_up(self) -> None:
        for rollout in self.traces.new_rollouts():
            self.done += 1
            match rollout.reply:
                case Failure(outcome="timeout"):
                    self.timeouts += 1
                case Failure(error=RecordedError(message=message, status=status)):
                    self.errors += 1
                    self.fault, self.status = message, status
                    self.streak += status not in REQUEST_FAULTS
                case _:
                    self.streak = 0
