"""`search-choice-v1`: which search finds a cheapest path here with the fewest expansions."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gridplan._grading.answers import Cell, Malformed, claimed, field
from gridplan._grading.rules import Task
from gridplan_schema._validation import brief
from .shared import rubric
from .shared.grid import Grid, parse_ends, parse_grid, parse_matrix
from .shared.rubric import Outcome, Scope, band, geo_rules

KIND = "search-choice-v1"
LINEAR, HEAP = "O(V + E)", "O((V + E) log V)"
COMPLEXITY = {"BFS": LINEAR, "Dijkstra": HEAP, "greedy": HEAP, "A*": HEAP}

_NAMES = {
    "BFS": re.compile(r"bfs|breadthfirst(search)?"),
    "Dijkstra": re.compile(r"dijkstras?(algorithm)?"),
    "greedy": re.compile(r"gbfs|greedy(bestfirst)?(search)?"),
    "A*": re.compile(r"(weighted)?a(\*|star)(search)?"),
}
# On a connected graph E log V is the same bound as (V + E) log V.
_BOUNDS = {
    LINEAR: re.compile(r"v\+e|e\+v"),
    HEAP: re.compile(
        r"(\((v\+e|e\+v)\)|e|v\+e|vlogv\+e|elogv\+v)logv|elogv\+v|logv\((v\+e|e\+v)\)"
    ),
}
_NAME_NOISE = re.compile(r"[\s_'\u2019-]")
# JSON reads the start of LaTeX's \times, \text, \right and \big as a control character.
_BOUND_NOISE = re.compile(
    r"(\\t|\t)(imes|ext)|(\\r|\r)ight|(\\b|\x08)ig[lr]?|\\(left|cdot|math\w+|[lr]?vert|[,;!()])"
    r"|(?<=log)_?\{?[2\u2082]|[\s*\u00b7\u22c5\u00d7|\\${}]"
)
_BIG_O = re.compile(r"(?:o|θ|theta)(\(.*\))")
_NEEDLESS_BRACKETS = re.compile(r"\((logv|[ve]|[ve]logv)\)")

SCOPE = Scope(
    concepts=(("expan",), ("heuristic",), ("admissib", "overestimat"), rubric.LAND_COVER),
    algorithms=(*rubric.UNWEIGHTED_SEARCH, "greedy"),
    has_path=False,
)


class SearchChoice(NamedTuple):
    grid: Grid
    cost: Sequence[Sequence[int]]
    """The cost of entering each cell. Whole numbers make every tie exact."""
    start: Cell
    goal: Cell
    weight: int


def parse(spec: Any) -> SearchChoice:
    grid = parse_grid(spec["grid"], spec["neighbours"])
    start, goal = parse_ends(grid, spec, distinct=True)
    return SearchChoice(
        grid, parse_matrix(grid, spec["cost"], "spec.cost"), start, goal, spec["weight"]
    )


def winners(runs: Mapping[str, Mapping[str, int]]) -> list[str]:
    """The algorithms whose path is cheapest and, among those, whose expansions are fewest."""
    ranks = {name: (runs[name]["cost"], runs[name]["expansions"]) for name in COMPLEXITY}
    return [name for name, rank in ranks.items() if rank == min(ranks.values())]


def read_algorithm(answer: Mapping[str, Any]) -> str:
    value = field(answer, "algorithm")
    text = _NAME_NOISE.sub("", value[:80].lower()) if isinstance(value, str) else ""
    for name, spelling in _NAMES.items():
        if spelling.fullmatch(text):
            return name
    raise Malformed(f"algorithm is {brief(value)}, not one of {', '.join(COMPLEXITY)}")


def plain_bound(bound: str) -> str:
    """What stands inside a big O, with only the brackets that change its meaning."""
    if not (found := _BIG_O.fullmatch(_BOUND_NOISE.sub("", bound[:120].lower()))):
        return ""
    return _NEEDLESS_BRACKETS.sub(r"\1", _NEEDLESS_BRACKETS.sub(r"\1", found[1][1:-1]))


def replay(task: Task[SearchChoice], answer: Mapping[str, Any]) -> Outcome:
    name, bound = read_algorithm(answer), field(answer, "complexity")
    if not isinstance(bound, str):
        raise Malformed(f"complexity is {brief(bound)}, not a big-O bound as text")
    right = winners(task.optimum)
    run, best = task.optimum[name], task.optimum[right[0]]
    accuracy = min(band(claimed(answer, "cost"), best["cost"]), band(run["cost"], best["cost"]))
    if run["cost"] > best["cost"]:
        detail = f"{name} finds a path of cost {run['cost']}; the least is {best['cost']}"
        return Outcome("wrong", detail, 0.0, accuracy)
    found = f"{name} finds a cheapest path with {run['expansions']} expansions"
    if name not in right:
        return Outcome("wrong", f"{found}; {right[0]} needs {best['expansions']}", 0.0, accuracy)
    if not _BOUNDS[COMPLEXITY[name]].fullmatch(plain_bound(bound)):
        detail = f"{name} is right, but it takes {COMPLEXITY[name]}, not {brief(bound)}"
        return Outcome("wrong", detail, 0.5, accuracy)
    return Outcome("solved", f"{found}, the fewest", 1.0, accuracy)


RULES = geo_rules(KIND, parse, replay, lambda _: SCOPE)
