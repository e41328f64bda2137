"""The geospatial rubric, on top of the rules for a JSON answer. It scores keywords, not meaning."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from zlib import crc32

from gridplan._grading.answers import claimed, fits_schema, read_object
from gridplan._grading.json_rules import TOLERANCE, Judgement, Replay, json_rules, judge_total
from gridplan._grading.prose import Topic, coverage, explanation, mentions
from gridplan._grading.reply import Reply
from gridplan._grading.rules import P, Rules, Task

WEIGHTS = {
    "path_cost_accuracy": 0.25,
    "path_sequence_accuracy": 0.20,
    "algorithm_reasoning": 0.15,
    "geospatial_concepts": 0.12,
    "answer_format_compliance": 0.10,
    "multi_objective_reasoning": 0.10,
    "domain_depth": 0.08,
}


class Scope(NamedTuple):
    """Which parts of the rubric apply to a task, and what the prose parts look for."""

    concepts: tuple[Topic, ...]
    algorithms: Topic = ()
    criteria: tuple[Topic, ...] = ()
    has_cost: bool = True
    has_path: bool = True


def prose_parts(text: str, applies: Scope, spec_text: str) -> dict[str, float]:
    parts = {
        "geospatial_concepts": coverage(text, applies.concepts),
        "domain_depth": domain_depth(text, spec_text),
    }
    if applies.algorithms:
        parts["algorithm_reasoning"] = algorithm_reasoning(text, applies.algorithms)
    if applies.criteria:
        parts["multi_objective_reasoning"] = multi_objective_reasoning(text, applies.criteria)
    return parts


ROTATED_TERMS = 10
TERMS_FOR_FULL_DEPTH = 4

TERM_POOL = (
    "admissib", "heuristic", "frontier", "priority queue", "relax",
    "optimal substructure", "triangle inequality", "lower bound", "connectivity", "adjacen",
    "cost surface", "raster", "resolution", "topolog", "geodesic",
    "projection", "gradient", "constraint", "feasib", "dominat",
    "state space", "detour", "bottleneck", "corridor", "tolerance",
)  # fmt: skip

_SENTENCE_END = re.compile(r"[.!?;]\s|\n")
_COMPLEXITY = re.compile(r"\b[oθ]\([^\n]{1,60}\)")
_REASONS = ("because", "since ", " so ", "therefore", "thus", "hence", "which ", "means", "ensur")
_WEIGHING = (
    "trade", "versus", " vs", "against", "balanc", "outweigh", "expense", "whereas", " but ",
)  # fmt: skip


def algorithm_reasoning(prose: str, suitable: Topic) -> float:
    """Half for naming a suitable algorithm, and the rest for a big-O complexity beside it."""
    if not mentions(prose, suitable):
        return 0.0
    return 1.0 if _COMPLEXITY.search(prose) else 0.5


def multi_objective_reasoning(prose: str, criteria: Sequence[Topic]) -> float:
    """Half for covering the criteria, and half for a sentence that sets one against another."""
    weighs = any(
        mentions(sentence, _WEIGHING) and sum(mentions(sentence, each) for each in criteria) >= 2
        for sentence in _SENTENCE_END.split(prose)
    )
    return (coverage(prose, criteria) + weighs) / 2


def rotated_terms(spec_text: str) -> list[str]:
    """The terms of the pool that count for this task."""
    first = crc32(spec_text.encode(errors="replace"))
    return [TERM_POOL[(first + 7 * step) % len(TERM_POOL)] for step in range(ROTATED_TERMS)]


def domain_depth(prose: str, spec_text: str) -> float:
    """A sigmoid of the task's terms in sentences that give a reason, at most two per sentence."""
    terms = [term for term in rotated_terms(spec_text) if term in prose]
    used: set[str] = set()
    for sentence in set(_SENTENCE_END.split(prose)) if terms else ():
        if sentence.count(" ") >= 7 and mentions(sentence, _REASONS):
            used.update([term for term in terms if term in sentence][:2])
    low, here, high = (
        1 / (1 + math.exp(TERMS_FOR_FULL_DEPTH - 2 * count))
        for count in (0, min(len(used), TERMS_FOR_FULL_DEPTH), TERMS_FOR_FULL_DEPTH)
    )
    return (here - low) / (high - low)


# A bare "a*" would match the end of any bold word in Markdown, such as **area**.
WEIGHTED_SEARCH: Topic = (
    "dijkstra", " a*", "a* ", "*a*", "(a*", "a\\*", "a-star", "uniform-cost", "uniform cost",
    "bellman",
)  # fmt: skip
UNWEIGHTED_SEARCH: Topic = (*WEIGHTED_SEARCH, "bfs", "breadth-first", "breadth first", "flood")
LABEL_SEARCH: Topic = (
    "label-setting", "label setting", "label-correcting", "label correcting", "dynamic programming",
    "multi-objective dijkstra", "bi-objective", "bicriteria", "namoa", "constrained shortest path",
    "branch and bound",
)  # fmt: skip
ORDER_SEARCH: Topic = (*WEIGHTED_SEARCH, *LABEL_SEARCH, "held-karp", "enumerat")

RASTER: Topic = ("grid", "raster")
NEIGHBOURHOOD: Topic = ("neighbo", "adjacen", "connect")
OBSTACLES: Topic = ("wall", "obstacle", "barrier")
DIAGONALS: Topic = ("diagonal", "octile", "corner")
LAND_COVER: Topic = ("terrain", "land cover", "land-cover", "cost surface", "friction")
HEIGHT: Topic = ("elevation", "height", "relief", "ground")
SLOPE: Topic = ("slope", "gradient", "steep", "ascent", "descent", "uphill", "downhill")

_BANDS = ((0.01, 1.0), (0.05, 0.75), (0.10, 0.5), (0.20, 0.25))


@dataclass(frozen=True)
class Outcome(Judgement):
    """A judgement with the marks that the rubric takes from the replay."""

    cost_accuracy: float = 0.0
    overlap: float = 0.0


def band(value: float | None, truth: float) -> float:
    """1, 0.75, 0.5 or 0.25 for a value within 1, 5, 10 or 20% of the truth; else 0."""
    if value is None:
        return 0.0
    error = abs(value - truth)
    return next((mark for share, mark in _BANDS if error <= share * abs(truth) + TOLERANCE), 0.0)


def jaccard(these: Iterable[Hashable], those: Iterable[Hashable]) -> float:
    first, second = set(these), set(those)
    return len(first & second) / len(first | second) if first or second else 1.0


def plan_outcome(
    task: Task[Any],
    answer: Mapping[str, Any],
    achieved: float,
    visited: Callable[[Mapping[str, Any]], Iterable[Hashable]],
    claim: str = "cost",
    *,
    maximise: bool = False,
) -> Outcome:
    """The outcome of a legal, complete plan whose replay cost (or earned) `achieved`.

    `visited` reads the places that a plan passes, and `claim` names the answer's own figure.
    """
    found = judge_total(task, achieved, maximise=maximise)
    accuracy = min(band(claimed(answer, claim), task.optimum), band(achieved, task.optimum))
    overlap = 1.0
    if found.verdict != "solved":
        overlap = jaccard(visited(answer), visited(read_object(task.answer)))
    return Outcome(found.verdict, found.detail, found.quality, accuracy, overlap)


def geo_rules(
    kind: str, parse: Callable[[Any], P], replay: Replay[P], scope: Callable[[Task[P]], Scope]
) -> Rules[P]:
    def metrics(task: Task[P], reply: Reply, found: Judgement, quality: float) -> dict[str, float]:
        readable = found.verdict not in ("malformed", "no_answer")
        tagged = reply.tagged and bool(reply.submission)
        form = (tagged + (readable and fits_schema(kind, reply.submission))) / 2
        marks = found if isinstance(found, Outcome) else Outcome(found.verdict, found.detail)
        applies = scope(task)
        parts = {"answer_format_compliance": form}
        if applies.has_cost:
            parts["path_cost_accuracy"] = marks.cost_accuracy
        if applies.has_path:
            parts["path_sequence_accuracy"] = marks.overlap
        text = explanation(reply.text) if quality and reply.tagged else ""
        for name, mark in prose_parts(text, applies, task.spec_text).items():
            parts[name] = mark * quality
        total = sum(WEIGHTS[name] * mark for name, mark in parts.items())
        metrics = {name: float(parts.get(name, 0.0)) for name in WEIGHTS}
        return metrics | {"rubric": total / sum(WEIGHTS[name] for name in parts)}

    return json_rules(parse, replay, metrics)
