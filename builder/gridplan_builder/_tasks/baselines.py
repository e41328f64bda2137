"""What cheap policies score: the floor against which a model's result means something."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any, NamedTuple, TypeVar

from gridplan._data.dataset import Source
from gridplan._data.splits import TRAIN
from gridplan._grading.grading import Row, grade, read_task, reward_of, score, tagged
from gridplan._grading.json_text import dumps, loads
from .maker import Policy, Randomised, maker_of

ALL = "all"
ESSAY = "keyword essay (rubric)"
_TOTALS = ("cost", "value")
TRAIN_ROWS = 1024
MAX_CHARACTERS = 8 * 2**20

Scores = dict[str, dict[str, float]]
"""By tier, then by baseline."""
K = TypeVar("K", bound=str | tuple[Any, ...])


class Scored(NamedTuple):
    row: Row
    scores: dict[str, float]


def _submission(policy: Policy[Any], problem: Any, rng: Random) -> str | None:
    return policy.policy(problem, rng) if isinstance(policy, Randomised) else policy(problem)


def _submissions(row: Row, searches: bool = True) -> dict[str, str | None]:
    """By baseline. No filter saw these random choices, since a sampler does not know the id."""
    problem, maker = read_task(row).problem, maker_of(row["kind"])
    return {
        name: _submission(policy, problem, Random(f"{row['id']} {name}"))
        for name, policy in maker.baselines.items()
        if searches or name not in maker.searches
    }


def _greedy(row: Row, rng: Random) -> str:
    problem = read_task(row).problem
    policies = maker_of(row["kind"]).baselines.values()
    submissions = (_submission(policy, problem, rng) for policy in policies)
    return next((each for each in submissions if each is not None), "")


def _random(row: Row, rng: Random) -> str:
    guess = maker_of(row["kind"]).guess
    return guess(read_task(row).problem, rng) if guess else ""


POLICIES: dict[str, Callable[[Row, Random], str]] = {
    "solver": lambda row, rng: maker_of(row["kind"]).solve(read_task(row).problem).answer,
    "greedy": _greedy,
    "random": _random,
}
"""Submissions for a task of any kind, made without a model."""


def first_rows(source: Source, subset: str, split: str, most: int) -> list[Row]:
    """A fair sample of a split. Users' maps can be a megabyte each, so its size is bounded too."""
    taken, size = list[Row](), 0
    for row in islice(source.rows(subset, split), most):
        taken.append(row)
        if (size := size + len(row["spec"])) > MAX_CHARACTERS:
            break
    return taken


def scored_rows(source: Source, subset: str, split: str, most_rows: int) -> list[Scored]:
    has_train = TRAIN in source.manifest["subsets"][subset]
    train = first_rows(source, subset, TRAIN, TRAIN_ROWS) if has_train else []
    return baseline_scores(first_rows(source, subset, split, most_rows), train)


def baseline_scores(
    rows: Sequence[Row], train: Sequence[Row] = (), *, searches: bool = True
) -> list[Scored]:
    """Each row with the success of each baseline that applies to it. For `ESSAY`, its rubric."""
    scored = {id(row): Scored(row, {}) for row in rows}
    for kind in dict.fromkeys(row["kind"] for row in rows):
        own, seen = ([row for row in group if row["kind"] == kind] for group in (rows, train))
        for name, row, value in _kind_scores(kind, own, seen, searches):
            if value is not None:
                scored[id(row)].scores[name] = value
    return list(scored.values())


def mean_scores(scored: Iterable[Scored], group: Callable[[Row], K]) -> dict[K, dict[str, float]]:
    """Each baseline's mean in each group. A task to which it does not apply counts as unsolved."""
    totals: dict[Any, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    sizes = Counter[K]()
    for row, scores in scored:
        sizes[key := group(row)] += 1
        for name, value in scores.items():
            totals[key][name] += value
    return {
        key: {name: total / sizes[key] for name, total in totals[key].items()}
        for key in sorted(sizes)
    }


def by_tier(scored: Sequence[Scored]) -> Scores:
    return mean_scores(scored, lambda row: row["tier"]) | mean_scores(scored, lambda _: ALL)


def lazy_rewards(rows: Sequence[Row]) -> Scores:
    """For each tier whose kinds shape their rewards: what these pay without any planning.

    `quality` and `rubric` are the means of the baseline that earns the most of each, with the
    keyword essay and the plan's total. `bare_optimum` is the mean rubric of an optimal plan with
    no explanation.
    """
    earned: dict[str, list[Scored]] = {"quality": [], "rubric": [], "bare_optimum": []}
    for row in rows:
        maker = maker_of(row["kind"])
        if maker.essay:
            grades = {
                name: grade(row, f"{maker.essay}\n{tagged(_with_total(plan, row))}")
                for name, plan in _submissions(row).items()
                if plan
            }
            for reward in ("quality", "rubric"):
                earned[reward].append(
                    Scored(row, {n: reward_of(g, reward) for n, g in grades.items()})
                )
            bare = score(row, tagged(row["answer"]), "rubric")
            earned["bare_optimum"].append(Scored(row, {"solver": bare}))
    found: Scores = defaultdict(dict)
    for reward, scored in earned.items():
        for tier, means in mean_scores(scored, lambda row: row["tier"]).items():
            found[tier][reward] = max(means.values(), default=0.0)
    return dict(found)


def _with_total(plan: str, row: Row) -> str:
    """Baselines do not add up their paths. Stating the optimum earns just what stating their own
    total would, since the rubric pays for the worse of the claim and the plan."""
    totals = {name: value for name, value in loads(row["answer"]).items() if name in _TOTALS}
    return dumps(totals | loads(plan))


def _kind_scores(
    kind: str, rows: Sequence[Row], train: Sequence[Row], searches: bool
) -> Iterator[tuple[str, Row, float | None]]:
    maker = maker_of(kind)
    commonest = Counter(row["answer"] for row in train).most_common(1)
    for index, row in enumerate(rows):
        problem = read_task(row).problem
        submissions = _submissions(row, searches)
        submissions["random"] = maker.guess(problem, Random(row["id"])) if maker.guess else None
        submissions["commonest train answer"] = commonest[0][0] if commonest else None
        for name, submission in submissions.items():
            yield name, row, None if submission is None else score(row, tagged(submission))
        if maker.essay and len(rows) > 1:
            reply = f"{maker.essay}\n{tagged(rows[index - 1]['answer'])}"
            yield ESSAY, row, score(row, reply, "rubric")
    for name, baseline in maker.split_baselines.items():
        for row, value in zip(rows, baseline(rows, train), strict=True):
            yield name, row, value
