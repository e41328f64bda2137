"""The reasoning trace of a route: a line for each move, and a search only where that is blocked.

The search is Hadlock's. It takes moves towards G first, and allows one more move away from G only
when those run out. So the first route that it finds is a shortest one.
"""

from collections import deque
from collections.abc import Callable, Generator
from itertools import pairwise

from gridplan._grading.answers import Cell
from gridplan._grading.rules import Task
from gridplan._kinds.route import MOVES, OPEN, Board
from gridplan_builder._tasks.maker import ReasoningTrace
from gridplan_builder._tasks.search import trace_path
from gridplan_builder._tasks.worked import cell_name

_LETTERS = {offset: letter for letter, offset in MOVES.items()}


def letters_along(path: list[Cell]) -> str:
    return "".join(_LETTERS[b[0] - a[0], b[1] - a[1]] for a, b in pairwise(path))


def move_line(here: Cell, there: Cell) -> str:
    return f"{cell_name(here)} to {cell_name(there)}: {letters_along([here, there])}"


def route_steps(
    start: Cell, goal: Cell, is_free: Callable[[Cell], bool]
) -> Generator[str, None, list[Cell]]:
    """Returns a shortest path, which is empty if there is none."""

    def apart(cell: Cell) -> int:
        return abs(cell[0] - goal[0]) + abs(cell[1] - goal[1])

    parent, here, detours, blocked = {start: start}, start, 0, False
    untried = deque[tuple[int, Cell, Cell]]()
    while here != goal:
        around = [(here[0] + down, here[1] + right) for down, right in MOVES.values()]
        onward = [each for each in around if each not in parent and is_free(each)]
        towards = [each for each in onward if apart(each) < apart(here)]
        untried.extendleft((detours, here, each) for each in reversed(towards))
        untried.extend((detours + 1, here, each) for each in onward if each not in towards)
        if not (towards or blocked):
            blocked = True
            yield "Blocked, so I search."
        while untried and untried[0][2] in parent:
            untried.popleft()
        if not untried:
            return []
        needed, before, here = untried.popleft()
        if needed > detours:
            yield f"No route has {apart(start) + 2 * detours} moves."
        parent[here], detours = before, needed
        yield move_line(before, here)
    path = trace_path(parent, start, goal)
    if blocked:
        yield f"Back from G: {' '.join(map(cell_name, path[::-1]))}"
        yield from (move_line(*move) for move in pairwise(path))
    return path


def reasoning_trace(task: Task[Board]) -> ReasoningTrace:
    board = task.problem
    start, goal = board.ends

    def is_free(cell: Cell) -> bool:
        return board.cells[(cell[0] + 1) * board.stride + cell[1] + 1] in OPEN

    yield f"S is {cell_name(start)} and G is {cell_name(goal)}."
    return letters_along((yield from route_steps(start, goal, is_free)))
