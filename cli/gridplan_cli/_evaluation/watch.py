"""Following a run through the file that verifiers appends to."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# These are about one request. Other tasks may well succeed.
REQUEST_FAULTS = (400, 413, 422)


@dataclass
class Watch:
    """What a run's rollouts have come to."""

    path: Path
    offset: int = 0
    done: int = 0
    errors: int = 0
    timeouts: int = 0
    streak: int = 0
    """How many of the latest rollouts the server failed in a row."""
    fault: str = ""
    status: int | None = None

    def catch_up(self) -> None:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self.offset += len(line)
                self._count(json.loads(line))

    def _count(self, episode: dict[str, Any]) -> None:
        self.done += 1
        parts = [*episode["traces"], episode]
        errors = [error for part in parts for error in part.get("errors", [])]
        error = errors[-1] if errors and not episode["ok"] else {}
        # verifiers 0.3.1 records a timeout as an error, and 0.4 as a finished rollout.
        if any(part.get("is_timeout") for part in parts) or error.get("message", "").startswith(
            "agent timeout"
        ):
            self.timeouts += 1
        elif episode["ok"]:
            self.streak = 0
        else:
            self.errors += 1
            self.fault, self.status = error.get("message", ""), error.get("status_code")
            self.streak += self.status not in REQUEST_FAULTS
