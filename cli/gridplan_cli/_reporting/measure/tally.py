"""Grading a stream of rollouts and counting the results, in memory that does not grow with it."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from gridplan import Grade, GridplanError, TaskError, grade
from gridplan_builder._tasks import MAX_CHARACTERS
from gridplan_cli._reporting.measure.sample import Sample, fingerprint
from gridplan_cli._reporting.read import Failure, Rollout, Split
from gridplan_cli._reporting.scratch import scratch_database
from gridplan_cli._reporting.wording import shortened

BASELINE_TASKS = 1024
GALLERY_CARDS = 120
MAX_MESSAGES = 100


class Stratum(NamedTuple):
    tier: str
    difficulty: int


class TaskResult(NamedTuple):
    task: bytes
    stratum: Stratum
    replies: int
    solved: int
    mixed: bool
    """Whether the replies' rewards differ."""


class Example(NamedTuple):
    rollout: Rollout
    verdict: str
    """The grade's, or the outcome of a rollout that gave no reply."""
    detail: str


class Tally:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.outcomes: dict[Stratum, Counter[str]] = defaultdict(Counter)
        self.quality: dict[Stratum, float] = defaultdict(float)
        self.verdicts = Counter[str]()
        self.failures = Counter[Failure]()
        self.data: dict[Split, None] = {}
        self.models: dict[str, None] = {}
        self.reward = 0.0
        self.repeated = self.regraded = 0
        self.tasks = Sample[dict[str, Any]](BASELINE_TASKS, MAX_CHARACTERS)
        self.examples = Sample[Example](GALLERY_CARDS, MAX_CHARACTERS)
        self._strata: dict[Stratum, int] = {}
        self._sql = database.execute
        self._sql("CREATE TABLE seen (rollout PRIMARY KEY) WITHOUT ROWID")
        self._sql("CREATE TABLE graded (task, stratum, success, reward)")

    def add(self, rollout: Rollout) -> None:
        key, row, reply = fingerprint(rollout.key), rollout.row, rollout.reply
        if not self._sql("INSERT OR IGNORE INTO seen VALUES (?)", (key,)).rowcount:
            self.repeated += 1
            return
        stratum = Stratum(row["tier"], row["difficulty"])
        self.data[rollout.data] = None
        if rollout.model:
            self.models[rollout.model] = None
        if isinstance(reply, Failure):
            outcome, text = reply.outcome, ""
            example = Example(rollout, outcome, shortened(reply.message, 300))
            failure = Failure(outcome, example.detail)
            if failure in self.failures or len(self.failures) < MAX_MESSAGES:
                self.failures[failure] += 1
        else:
            result = self._grade(rollout, stratum)
            outcome, text = _outcome_of(rollout, result), reply
            example = Example(rollout, result.verdict, result.detail)
        self.outcomes[stratum][outcome] += 1
        # A prompt restates its spec, so it is taken to be as long.
        size = len(text) + 2 * len(str(row["spec"]))
        group = stratum.tier, example.verdict, outcome
        self.examples.add(f"{row['id']} {outcome} {text}", example, size, group)

    def _grade(self, rollout: Rollout, stratum: Stratum) -> Grade:
        row = rollout.row
        try:
            result = grade(row, rollout.reply)
        except TaskError as error:
            raise GridplanError(f"{rollout.place}: {error}") from None
        reward = float(result.success) if rollout.reward is None else rollout.reward
        self.verdicts[result.verdict] += 1
        self.quality[stratum] += result.quality
        self.reward += reward
        self.regraded += rollout.recorded_success not in (None, float(result.success))
        self.tasks.add(row["id"], row | {"prompt": None}, len(row["spec"]) + len(row["optimum"]))
        number = self._strata.setdefault(stratum, len(self._strata))
        values = fingerprint(row["id"]), number, result.success, reward
        self._sql("INSERT INTO graded VALUES (?, ?, ?, ?)", values)
        return result

    def results(self) -> Iterator[TaskResult]:
        """Each task that has a graded reply, in an order that all tallies share."""
        strata = list(self._strata)
        for task, number, replies, solved, mixed in self._sql(
            "SELECT task, min(stratum), count(*), sum(success), min(reward) < max(reward) "
            "FROM graded GROUP BY task ORDER BY task"
        ):
            yield TaskResult(task, strata[number], replies, solved, bool(mixed))


@contextmanager
def tallied(rollouts: Iterable[Rollout]) -> Iterator[Tally]:
    with scratch_database() as database:
        tally = Tally(database)
        for rollout in rollouts:
            tally.add(rollout)
        yield tally


def _outcome_of(rollout: Rollout, result: Grade) -> str:
    """A reply that was cut off says nothing about planning, whatever its remains replay as."""
    if result.success:
        return "solved"
    if rollout.truncated:
        return "truncated"
    return "format_failure" if result.verdict in ("malformed", "no_answer") else "wrong_plan"
