"""What cheap policies score: the floor against which a model's result means something."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from random import Random

from gridplan._data import TRAIN, Source
from gridplan._grading import Row, read_task, score, tagged
from gridplan_builder._tasks.maker import maker_of

ALL = "all"
ESSAY = "keyword essay (rubric)"
TRAIN_ROWS = 1024
MAX_CHARACTERS = 8 * 2**20

Scores = dict[str, dict[str, float]]
"""By tier, then by baseline."""


def _greedy(row: Row, rng: Random) -> str:
    problem = read_task(row).problem
    submissions = (policy(problem) for policy in maker_of(row["kind"]).baselines.values())
    return next((each for each in submissions if each is not None), "")


def _random(row: Row, rng: Random) -> str:
    return maker_of(row["kind"]).guess(read_task(row).problem, rng)


POLICIES: dict[str, Callable[[Row, Random], str]] = {
    "solver": lambda row, rng: maker_of(row["kind"]).solve(read_task(row).problem).answer,
    "greedy": _greedy,
    "random": _random,
}
"""Submissions for a task of any kind, made without a model."""


def baselines_of(source: Source, subset: str, split: str, most_rows: int) -> Scores:
    """On the first rows of a split, which are a fair sample of it."""
    rows = _first(source.rows(subset, split), most_rows)
    has_train = TRAIN in source.manifest["subsets"][subset]
    return baseline_scores(
        rows, _first(source.rows(subset, TRAIN), TRAIN_ROWS) if has_train else []
    )


def baseline_scores(rows: Sequence[Row], train: Sequence[Row] = ()) -> Scores:
    """Each baseline's share of a tier's tasks solved, and of `all`. For `ESSAY`, its mean rubric.

    A task to which a baseline does not apply counts as unsolved.
    """
    totals: Scores = defaultdict(lambda: defaultdict(float))
    for kind in dict.fromkeys(row["kind"] for row in rows):
        own, seen = ([row for row in group if row["kind"] == kind] for group in (rows, train))
        for name, row, value in _kind_scores(kind, own, seen):
            if value is not None:
                totals[row["tier"]][name] += value
                totals[ALL][name] += value
    sizes = Counter(sorted(row["tier"] for row in rows)) + Counter({ALL: len(rows)})
    return {
        tier: {name: total / size for name, total in totals[tier].items()}
        for tier, size in sizes.items()
    }


def _kind_scores(
    kind: str, rows: Sequence[Row], train: Sequence[Row]
) -> Iterator[tuple[str, Row, float | None]]:
    maker = maker_of(kind)
    commonest = Counter(row["answer"] for row in train).most_common(1)
    for index, row in enumerate(rows):
        problem = read_task(row).problem
        submissions = {name: policy(problem) for name, policy in maker.baselines.items()}
        submissions["random"] = maker.guess(problem, Random(row["id"]))
        submissions["commonest train answer"] = commonest[0][0] if commonest else None
        for name, submission in submissions.items():
            yield name, row, None if submission is None else score(row, tagged(submission))
        if maker.essay and len(rows) > 1:
            reply = f"{maker.essay}\n{tagged(rows[index - 1]['answer'])}"
            yield ESSAY, row, score(row, reply, "rubric")
    for name, baseline in maker.split_baselines.items():
        for row, value in zip(rows, baseline(rows, train), strict=True):
            yield name, row, value


def _first(rows: Iterator[Row], most: int) -> list[Row]:
    """Users' maps can be a megabyte each, so the size is bounded as well as the count."""
    taken, size = [], 0
    for row in islice(rows, most):
        taken.append(row)
        if (size := size + len(row["spec"])) > MAX_CHARACTERS:
            break
    return taken
