"""The geospatial rubric. It scores an explanation by its keywords, not its meaning."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from gridplan._grading.prose import Topic, coverage, mentions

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
