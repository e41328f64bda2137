"""The Towers of Hanoi, from any position to any other: the kind `hanoi-v1` and a subset of it."""

import json
from collections.abc import Iterator, Mapping
from itertools import permutations
from random import Random
from typing import Any, NamedTuple

from gridplan import TaskError
from gridplan.kinds import (
    Illegal,
    Judgement,
    Kind,
    Malformed,
    Task,
    field,
    integer,
    items,
    json_rules,
    judge_total,
)
from gridplan_builder.kinds import Maker, Solution, Subset, level_sampler

PEGS = range(3)
Position = tuple[int, ...]
"""The peg of each disk, from the smallest disk to the largest."""
Move = tuple[int, int]


class Puzzle(NamedTuple):
    start: Position
    goal: Position


def parse(spec: Any) -> Puzzle:
    if len(spec["start"]) != len(spec["goal"]):
        raise TaskError("spec.start and spec.goal must have the same number of disks")
    return Puzzle(tuple(spec["start"]), tuple(spec["goal"]))


def moved(position: Position, source: int, target: int) -> Position | None:
    """`None` if the move is illegal."""
    if source not in position or target not in PEGS:
        return None
    disk = position.index(source)
    if target in position[: disk + 1]:
        return None
    return (*position[:disk], target, *position[disk + 1 :])


def replay(task: Task[Puzzle], answer: Mapping[str, Any]) -> Judgement:
    position, moves = task.problem.start, items(field(answer, "moves"), "moves")
    for step, move in enumerate(moves, 1):
        pegs = [integer(peg, "a peg") for peg in items(move, f"move {step}")]
        if len(pegs) != 2:
            raise Malformed(f"move {step} is not [from, to]")
        if (after := moved(position, *pegs)) is None:
            raise Illegal(f"move {step} cannot take a disk from peg {pegs[0]} to {pegs[1]}", step)
        position = after
    if position != task.problem.goal:
        return Judgement("incomplete", "the moves do not reach the goal")
    return judge_total(task, len(moves))


def frontiers(start: Position) -> Iterator[dict[Position, list[Move]]]:
    """Breadth-first search: the positions at each distance, with the moves that lead there."""
    frontier: dict[Position, list[Move]] = {start: []}
    seen = {start}
    while frontier:
        yield frontier
        previous, frontier = frontier, {}
        for position, moves in previous.items():
            for source, target in permutations(PEGS, 2):
                if (after := moved(position, source, target)) and after not in seen:
                    seen.add(after)
                    frontier[after] = [*moves, (source, target)]


def solve(puzzle: Puzzle) -> Solution:
    moves = next(each[puzzle.goal] for each in frontiers(puzzle.start) if puzzle.goal in each)
    return Solution(optimum=len(moves), answer=json.dumps({"moves": moves}))


def prompt(puzzle: Puzzle) -> str:
    def pegs(position: Position) -> str:
        disks = range(len(position), 0, -1)
        return "; ".join(f"peg {p}: {[d for d in disks if position[d - 1] == p]}" for p in PEGS)

    return (
        "Solve this Towers of Hanoi puzzle in the fewest moves. Disk 1 is the smallest. A move "
        "takes the top disk of one peg to another peg, and never onto a smaller disk. "
        "Each peg is listed from bottom to top.\n"
        f"Start: {pegs(puzzle.start)}\nGoal: {pegs(puzzle.goal)}\n"
        'Answer in this form: <answer>{"moves": [[FROM_PEG, TO_PEG], ...]}</answer>'
    )


def canonical(puzzle: Puzzle) -> str:
    """Renaming the pegs, or exchanging start and goal, gives the same puzzle."""
    renamed = ([[names[peg] for peg in end] for end in puzzle] for names in permutations(PEGS))
    return str(min(map(sorted, renamed)))


def sample(rng: Random, disks: int, moves: int) -> dict[str, Any] | None:
    start = tuple(rng.choices(PEGS, k=disks))
    for distance, frontier in enumerate(frontiers(start)):
        if distance == moves:
            return {"start": start, "goal": rng.choice(list(frontier))}
    return None


POSITION = {"type": "array", "minItems": 1, "maxItems": 9, "items": {"enum": list(PEGS)}}
SPEC = {
    "type": "object",
    "properties": {"start": POSITION, "goal": POSITION},
    "required": ["start", "goal"],
    "additionalProperties": False,
}
LEVELS = {
    level: {"disks": 6 + level // 3, "moves": moves}
    for level, moves in enumerate([1, 2, 3, 5, 8, 12, 18, 27, 40, 60], 1)
}

KINDS = [
    Kind(
        "hanoi-v1",
        rules=json_rules(parse, replay),
        maker=Maker(solve=solve, prompt=prompt, canonical=canonical),
        schemas={"spec": SPEC, "optimum": {"type": "integer", "minimum": 0}},
    )
]
SUBSETS = [
    Subset(
        "hanoi",
        "the Towers of Hanoi between two positions, in the fewest moves",
        tiers={"hanoi": level_sampler("hanoi-v1", sample)},
        recipe={"splits": {"train": 400, "dev": 80}, "levels": {"hanoi": LEVELS}},
    )
]
