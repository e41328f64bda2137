"""The reference explorer, which is given the player's view and nothing else."""

from collections.abc import Iterator
from heapq import heappop, heappush

from gridplan._grading.answers import Cell
from gridplan._kinds.fog import WALL, View
from gridplan._kinds.route import MOVES

Plan = list[tuple[str, Cell]]
"""Each move, with the cell that it leads to."""


def turns(view: View, order: str = "UDLR") -> Iterator[tuple[str, int]]:
    """Each turn's moves, which must be made before the next is asked for, and its plan's length.

    It plans a shortest route as if every unseen cell were free, and walks the part it has seen.
    """
    plan: Plan = []
    while view.at != view.goal:
        if not plan or any(view.seen.get(cell) == WALL for _, cell in plan):
            plan = _hopeful_route(view, order)
        if not plan:
            return
        seen = next((n for n, (_, cell) in enumerate(plan) if cell not in view.seen), len(plan))
        yield "".join(move for move, _ in plan[:seen]), len(plan)
        plan = plan[seen:]


def _hopeful_route(view: View, order: str) -> Plan:
    """By A*. Of equal estimates the longest way so far goes first, then the `order` of moves."""
    (goal_row, goal_column), seen, height, width = view.goal, view.seen, view.height, view.width
    came: dict[Cell, tuple[str, Cell]] = {}
    moves = [(move, *MOVES[move]) for move in order]
    frontier, pushed = [(0, 0, 0, view.at, "", view.at)], 0
    while frontier and view.goal not in came:
        _, lead, _, here, last, before = heappop(frontier)
        if here in came:
            continue
        came[here] = last, before
        for move, down, right in moves:
            row, column = there = here[0] + down, here[1] + right
            if (
                0 <= row < height
                and 0 <= column < width
                and there not in came
                and seen.get(there) != WALL
            ):
                estimate = 1 - lead + abs(row - goal_row) + abs(column - goal_column)
                heappush(frontier, (estimate, lead - 1, pushed := pushed + 1, there, move, here))
    plan, here = Plan(), view.goal
    while here in came and here != view.at:
        plan.append((came[here][0], here))
        here = came[here][1]
    return plan[::-1]
