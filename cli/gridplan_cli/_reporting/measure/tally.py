"""Grading a stream of rollouts and counting the results. Only a sample of its text is kept."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from gridplan import Grade, GridplanError, TaskError, grade
from gridplan._grading import overflowed
from gridplan_builder._tasks import MAX_CHARACTERS
from gridplan_cli._reporting.measure.sample import Sample, fingerprint
from gridplan_cli._reporting.measure.tokens import TokenCounts
from gridplan_cli._reporting.read import Failure, Rollout, Split
from gridplan_cli._reporting.wording import shortened

BASELINE_TASKS = 2048
GALLERY_CARDS = 120
MAX_MESSAGES = 100


class Stratum(NamedTuple):
    subset: str
    tier: str
    difficulty: int
    kind: str


@dataclass(slots=True)
class TaskResult:
    stratum: Stratum
    first_reward: float
    replies: int = 0
    solved: int = 0
    mixed: bool = False
    """Whether the replies' rewards differ."""

    @property
    def success(self) -> float:
        return self.solved / self.replies


class Example(NamedTuple):
    rollout: Rollout
    verdict: str
    """The grade's, or the outcome of a rollout that gave no reply."""
    detail: str


class Result(NamedTuple):
    outcome: str
    grade: Grade | None


class Tally:
    def __init__(self) -> None:
        self.outcomes: dict[Stratum, Counter[str]] = defaultdict(Counter)
        self.quality: dict[Stratum, float] = defaultdict(float)
        self.metrics: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        """By kind, the sum of each of its own metrics."""
        self.tokens: dict[str, TokenCounts] = defaultdict(TokenCounts)
        """By subset."""
        self.verdicts = Counter[str]()
        self.failures = Counter[tuple[str, str]]()
        """By outcome and message."""
        self.results: dict[bytes, TaskResult] = {}
        """By the fingerprint of its id, each task that has a graded reply."""
        self.data: dict[Split, None] = {}
        self.models: dict[str, None] = {}
        self.reward = 0.0
        self.repeated = self.regraded = 0
        self.tasks = Sample[tuple[Stratum, dict[str, Any]]](BASELINE_TASKS, MAX_CHARACTERS)
        self.examples = Sample[Example](GALLERY_CARDS, MAX_CHARACTERS)
        self._strata: dict[Stratum, Stratum] = {}
        self._seen: set[bytes] = set()

    def add(self, rollout: Rollout) -> Result | None:
        """`None` for a second record of a rollout."""
        key, row, reply = fingerprint(rollout.key), rollout.row, rollout.reply
        if key in self._seen:
            self.repeated += 1
            return None
        self._seen.add(key)
        stratum = Stratum(rollout.data.subset, row["tier"], row["difficulty"], row["kind"])
        # The tasks of a stratum share one copy of its name.
        stratum = self._strata.setdefault(stratum, stratum)
        self.data[rollout.data] = None
        if rollout.model:
            self.models[rollout.model] = None
        if isinstance(reply, Failure):
            outcome, text, result = reply.outcome, "", None
            example = Example(rollout, outcome, shortened(reply.message, 300))
            failure = outcome, example.detail
            if failure in self.failures or len(self.failures) < MAX_MESSAGES:
                self.failures[failure] += 1
        else:
            result = self._grade(rollout, stratum)
            outcome, text = _outcome_of(rollout, result), reply
            example = Example(rollout, result.verdict, result.detail)
        self.outcomes[stratum][outcome] += 1
        # A prompt restates its spec, so it is taken to be as long.
        size = len(text) + sum(map(len, rollout.turns)) + 2 * len(str(row["spec"]))
        group = stratum.tier, example.verdict, outcome
        self.examples.add(f"{row['id']} {outcome} {text}", example, size, group)
        return Result(outcome, result)

    def _grade(self, rollout: Rollout, stratum: Stratum) -> Grade:
        row = rollout.row
        try:
            result = grade(row, rollout.reply, thinking=rollout.thinking)
        except TaskError as error:
            raise GridplanError(f"{rollout.place}: {error}") from None
        result = overflowed(result) if rollout.overflowed else result
        reward = float(result.success) if rollout.reward is None else rollout.reward
        self.verdicts[result.verdict] += 1
        self.quality[stratum] += result.quality
        self.reward += reward
        self.regraded += rollout.recorded_success not in (None, float(result.success))
        for name, value in result.metrics.items():
            self.metrics[stratum.kind][name] += value
        self.tokens[stratum.subset].add(rollout.tokens, result.success)
        size = len(row["spec"]) + len(row["optimum"])
        self.tasks.add(row["id"], (stratum, row | {"prompt": None}), size)
        task = self.results.setdefault(fingerprint(row["id"]), TaskResult(stratum, reward))
        if task.stratum != stratum:  # Two subsets may share a task.
            again = fingerprint(f"{row['id']} {stratum}")
            task = self.results.setdefault(again, TaskResult(stratum, reward))
        task.replies += 1
        task.solved += result.success
        task.mixed |= reward != task.first_reward
        return result


def _outcome_of(rollout: Rollout, result: Grade) -> str:
    """A reply that was cut off says nothing about planning, whatever its remains replay as."""
    if result.success:
        return "solved"
    if result.verdict == "overflow":
        return "overflow"
    if rollout.truncated:
        return "truncated"
    return "format_failure" if result.verdict in ("malformed", "no_answer") else "wrong_plan"
