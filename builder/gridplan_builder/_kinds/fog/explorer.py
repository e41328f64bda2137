"""The reference explorer, which is given the player's view and nothing else."""

from collections.abc import Iterator
from heapq import heappop, heappush

from gridplan._grading.answers import Cell
from gridplan._kinds.fog import WALL, View
from gridplan._kinds.route import MOVES

PlannedMoves = list[tuple[str, Cell]]
"""Each move, with the cell that it leads to."""


def turns(view: View, order: str = "UDLR") -> Iterator[tuple[str, int]]:
    """Each turn's moves and the length of its plan. Play the moves before taking the next turn.

    It plans a shortest route as if every unseen cell were free, and walks the part it has seen.
    """
    plan: PlannedMoves = []
    while view.at != view.goal:
        if not plan or any(view.seen.get(cell) == WALL for _, cell in plan):
            plan = _optimistic_route(view, order)
        if not plan:
            return
        seen = next((n for n, (_, cell) in enumerate(plan) if cell not in view.seen), len(plan))
        yield "".join(move for move, _ in plan[:seen]), len(plan)
        plan = plan[seen:]


def _optimistic_route(view: View, order: str) -> PlannedMoves:
    """A*, with unseen cells as free. Ties go to the longest path so far, then by `order`."""
    goal_row, goal_column = view.goal
    parent: dict[Cell, tuple[str, Cell]] = {}
    moves = [(move, *MOVES[move]) for move in order]
    frontier, pushed = [(0, 0, 0, view.at, "", view.at)], 0
    while frontier and view.goal not in parent:
        _, minus_cost, _, here, last, before = heappop(frontier)
        if here in parent:
            continue
        parent[here] = last, before
        for move, down, right in moves:
            row, column = there = here[0] + down, here[1] + right
            if view.holds(there) and there not in parent and view.seen.get(there) != WALL:
                estimate = 1 - minus_cost + abs(row - goal_row) + abs(column - goal_column)
                pushed += 1
                heappush(frontier, (estimate, minus_cost - 1, pushed, there, move, here))
    plan, here = PlannedMoves(), view.goal
    while here in parent and here != view.at:
        plan.append((parent[here][0], here))
        here = parent[here][1]
    return plan[::-1]
