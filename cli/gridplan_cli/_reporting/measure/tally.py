"""Grading a stream of rollouts and counting the results. Only a sample of its text is kept."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from gridplan import Grade, GridplanError, TaskError
from gridplan._grading.grading import replay_calls
from gridplan._grading.outcomes import Result, outcome_of
from gridplan._grading.registry import rules_of
from gridplan._grading.reply import closes_thinking
from gridplan_builder._sampling.subsets import SUBSETS, has_levels, subset_order
from gridplan_builder._tasks.baselines import MAX_CHARACTERS
from ..read.rollouts import PENDING, Rollout, SplitOrigin
from ..wording import shortened
from .tokens import TokenCounts

T = TypeVar("T")


def fingerprint(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).digest()


def in_turn(items: Iterable[T], group_of: Callable[[T], Hashable]) -> list[T]:
    """One of each group, then a second of each, and so on."""
    seen, turns = Counter[Hashable](), {}
    for item in items:
        seen[group_of(item)] += 1
        turns[item] = seen[group_of(item)]
    return sorted(turns, key=turns.__getitem__)


class BoundedSample(Generic[T]):
    """Keeps the items whose names hash lowest, so the order of arrival does not matter."""

    def __init__(self, max_items: int, max_characters: int) -> None:
        self._max_items, self._max_characters = max_items, max_characters
        self._held: dict[bytes, tuple[Hashable, int, T]] = {}
        self._characters = 0

    def add(
        self, name: str, item: T, characters: int, stratum: Hashable = None, variant: str = ""
    ) -> None:
        """Items of one name and variant count once. Variants of a name hash alike."""
        if (key := fingerprint(name) + variant.encode()) not in self._held:
            self._held[key] = stratum, characters, item
            self._characters += characters
        if len(self._held) > 2 * self._max_items or self._characters > 2 * self._max_characters:
            self._prune()

    def items(self) -> list[T]:
        """The strata take turns."""
        self._prune()
        return [item for _, _, item in self._held.values()]

    def _prune(self) -> None:
        held, self._held = self._held, {}
        self._characters = 0
        for key in in_turn(sorted(held), lambda key: held[key][0]):
            _, characters, _ = held[key]
            fits = self._characters + characters <= self._max_characters
            if fits and len(self._held) < self._max_items:
                self._held[key] = held[key]
                self._characters += characters


BASELINE_TASKS = 2048
GALLERY_CARDS, PAIRED_REPLIES = 120, 1000
MAX_MESSAGES = 100
MAX_MESSAGE_CHARACTERS = 300


class TaskGroup(NamedTuple):
    subset: str
    tier: str
    difficulty: int
    kind: str

    @property
    def by_chance(self) -> bool:
        return rules_of(self.kind).by_chance

    @property
    def has_level(self) -> bool:
        """Even a perfect player loses games of chance, so their success has no 50% level."""
        return has_levels(self.subset) and not self.by_chance


@dataclass(slots=True)
class TaskResult:
    stratum: TaskGroup
    adaptive: bool = False
    replies: int = 0
    solved: int = 0
    open: int = 0
    """Rollouts that are ungraded or still to be made."""
    first_reward: float | None = None
    mixed: bool = False
    """Whether the replies' rewards differ."""
    tokens: int = 0
    counted: int = 0
    """The replies whose completion tokens are in `tokens`."""
    calls: tuple[tuple[int, int], ...] = ()
    """For each reply that had tools, its calls and the bad ones among them."""
    reference: int | None = None
    """In a game of chance, the reference player's margin."""
    finished: int = 0
    margin: float = 0
    """The sum over the `finished` games, which were played to their end."""

    @property
    def success(self) -> float:
        return self.solved / self.replies

    @property
    def range(self) -> tuple[float, float]:
        """Its share of successes if every open rollout fails, and if every one succeeds."""
        rollouts = self.replies + self.open
        return self.solved / rollouts, (self.solved + self.open) / rollouts


class Example(NamedTuple):
    rollout: Rollout
    stratum: TaskGroup
    outcome: str
    verdict: str
    """The grade's, or the outcome of a rollout that has none."""
    detail: str


class Tally:
    def __init__(self, for_page: bool = False) -> None:
        self._for_page = for_page
        self.outcomes: dict[TaskGroup, Counter[str]] = defaultdict(Counter)
        self.quality: dict[TaskGroup, float] = defaultdict(float)
        self.metrics: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        """By kind, the sum of each of its own metrics."""
        self.tokens: dict[str | None, TokenCounts] = defaultdict(TokenCounts)
        """By subset, and under `None` for all of them."""
        self.verdicts = Counter[str]()
        self.failures = Counter[tuple[str, str]]()
        """By outcome and message, what kept rollouts from an answer."""
        self.unknown_finishes = Counter[str]()
        self.unplaced = 0
        """Rollouts still to be made, on tasks that the run does not name."""
        self.thinking = self.closed_thinking = False
        self.results: dict[bytes, TaskResult] = {}
        """By the fingerprint of its id, each task that the run was to try."""
        self.data: dict[SplitOrigin, dict[TaskGroup, int]] = defaultdict(Counter)
        """How many tasks of each stratum come from each split."""
        self.models: set[str] = set()
        self.reward = 0.0
        self.repeated = self.regraded = 0
        self.tasks = BoundedSample[tuple[TaskGroup, dict[str, Any]]](BASELINE_TASKS, MAX_CHARACTERS)
        self.examples = BoundedSample[Example](GALLERY_CARDS, MAX_CHARACTERS)
        """Spread over verdicts, so that rare ones appear."""
        self.by_task = BoundedSample[Example](PAIRED_REPLIES, 4 * MAX_CHARACTERS)
        """Chosen by task alone, so that every run keeps its replies to the same ones."""
        self._strata: dict[TaskGroup, TaskGroup] = {}
        self._seen: set[bytes] = set()

    def add(self, rollout: Rollout) -> Result | None:
        """`None` for a second record of a rollout."""
        key, row = fingerprint(rollout.key), rollout.row
        if key in self._seen:
            self.repeated += 1
            return None
        self._seen.add(key)
        try:
            result = outcome_of(row, rollout.turns, rollout.failure, thinking=rollout.thinking)
        except TaskError as error:
            raise GridplanError(f"{rollout.place}: {error}") from None
        task = self._task(rollout)
        self.outcomes[task.stratum][result.outcome] += 1
        if rollout.model:
            self.models.add(rollout.model)
        if result.grade:
            self._count_reply(rollout, task, result.grade)
        else:
            task.open += 1
        if result.outcome != PENDING:
            self._keep_text(rollout, task.stratum, result)
        return result

    def _task(self, rollout: Rollout) -> TaskResult:
        row = rollout.row
        stratum = TaskGroup(rollout.data.subset, row["tier"], row["difficulty"], row["kind"])
        # The tasks of a stratum share one copy of its name.
        stratum = self._strata.setdefault(stratum, stratum)
        key = fingerprint(row["id"])
        if key in self.results and self.results[key].stratum != stratum:
            key = fingerprint(f"{row['id']} {stratum}")  # Two subsets may share a task.
        if key not in self.results:
            self.results[key] = TaskResult(stratum, rollout.data.is_fresh)
            # A run may have been resumed on a copy of its data.
            same = (each for each in self.data if each[1:] == rollout.data[1:])
            self.data[next(same, rollout.data)][stratum] += 1
        return self.results[key]

    def _count_reply(self, rollout: Rollout, task: TaskResult, result: Grade) -> None:
        row, stratum, tokens = rollout.row, task.stratum, rollout.tokens
        reward = rollout.reward_for(result)
        self.verdicts[result.verdict] += 1
        self.quality[stratum] += result.quality
        self.reward += reward
        self.regraded += rollout.is_regraded(result)
        for name, value in result.metrics.items():
            self.metrics[stratum.kind][name] += value
        for subset in (stratum.subset, None):
            self.tokens[subset].add(tokens, result.success)
        size = len(row["spec"]) + len(row["optimum"])
        self.tasks.add(row["id"], (stratum, row | {"prompt": None}), size)
        if task.first_reward is None:
            task.first_reward = reward
        task.replies += 1
        task.solved += result.success
        if stratum.by_chance:
            task.reference = int(row["optimum"])
            if result.verdict in ("solved", "suboptimal"):
                task.finished += 1
                task.margin += result.metrics["margin"]
        if (calls := replay_calls(row, rollout.turns)) is not None:
            task.calls += ((len(calls), sum(call.is_bad for call in calls)),)
        task.mixed |= reward != task.first_reward
        if tokens.completion is not None:
            task.tokens += tokens.completion
            task.counted += 1

    def _keep_text(self, rollout: Rollout, stratum: TaskGroup, result: Result) -> None:
        outcome, turns = result.outcome, rollout.turns
        message = shortened(result.message, MAX_MESSAGE_CHARACTERS)
        has_room = (outcome, message) in self.failures or len(self.failures) < MAX_MESSAGES
        if has_room and (message or not result.grade):
            self.failures[outcome, message] += 1
        for turn in turns:
            if turn.finish == "unknown" and len(self.unknown_finishes) < MAX_MESSAGES:
                self.unknown_finishes[shortened(turn.finish_reason, 40)] += 1
        if rollout.thinking and turns and not self.closed_thinking:
            self.thinking = True
            self.closed_thinking = any(it.reasoning or closes_thinking(it.text) for it in turns)
        if not self._for_page:
            return
        grade = result.grade
        verdict, detail = (grade.verdict, grade.detail) if grade else (outcome, message)
        example = Example(rollout, stratum, outcome, verdict, detail)
        text = "".join(turn.text for turn in turns)
        size = len(text) + sum(len(turn.reasoning) for turn in turns)
        size += sum(len(call["arguments"]) for turn in turns for call in turn.tool_calls)
        # A prompt restates its spec, so it is taken to be as long.
        size += 2 * len(str(rollout.row["spec"]))
        group = stratum.subset, stratum.tier, verdict, outcome
        self.examples.add(f"{rollout.row['id']} {outcome} {text}", example, size, group)
        self.by_task.add(rollout.row["id"], example, size, stratum, outcome)


def in_order(strata: Iterable[TaskGroup]) -> list[TaskGroup]:
    def place(stratum: TaskGroup) -> tuple[object, ...]:
        known = list(SUBSETS[stratum.subset].defaults["tiers"]) if stratum.subset in SUBSETS else []
        tier = known.index(stratum.tier) if stratum.tier in known else len(known)
        return subset_order(stratum.subset), tier, stratum

    return sorted(strata, key=place)


def tier_names(strata: Iterable[TaskGroup]) -> dict[TaskGroup, str]:
    """In order, each stratum's tier. A name that two subsets have gets its subset in front."""
    ordered = in_order(strata)
    uses = Counter(tier for _, tier in {(it.subset, it.tier) for it in ordered})
    return {it: f"{it.subset}/{it.tier}" if uses[it.tier] > 1 else it.tier for it in ordered}
