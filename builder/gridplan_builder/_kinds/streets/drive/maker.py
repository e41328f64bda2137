"""`drive-v1`: its solver, prompts, reasoning trace and picture."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from gridplan._grading.json_text import dumps, loads
from gridplan._grading.rules import Task
from gridplan._kinds.streets.drive import JUNCTIONS, MAX_IDS, Drive
from gridplan._kinds.streets.shared import Segment
from gridplan_builder._drawing.scene import FAILURE, GOAL, START, Line, Marker, Scene
from gridplan_builder._tasks.maker import Attempt, Maker, ReasoningTrace, Solution, ToolView
from gridplan_builder._tasks.search import Dijkstra
from gridplan_builder._tasks.worked import last_step
from ..picture import KEY, attempted_ids, failed_step, points_of, town_scene
from ..routing import NOWHERE, fastest_path, legal_moves
from .baselines import BASELINES, SEARCHES, guess

JUNCTIONS_BY_DIFFICULTY = 10, 25, 64, 160

RULES = (
    "A segment is driven in one direction only, so a two-way street has two. You may leave the "
    "start by any exit. After that, never make a U-turn (from a to b, then straight back to a) or "
    "a banned turn. You may pass a junction more than once. Turns take no time."
)
CLOSING = (
    "End with the junctions in order, including the start and the goal, in this form: "
    '<answer>{"path": [START, ..., GOAL]}</answer>\n'
    'If no legal drive exists, end with <answer>{"path": null}</answer>'
)
MAP_KEY = (
    "Each line is a junction, its position in metres east and north, and its exits as "
    'next junction:seconds. "no a>b" bans the turn from a through this junction to b.'
)


def solve(drive: Drive) -> Solution:
    path = fastest_path(drive)
    seconds = sum(map(drive.town.seconds.__getitem__, pairwise(path))) if path else None
    return Solution(seconds, dumps({"path": path}))


def _request(drive: Drive) -> str:
    closed = ", ".join(f"{here} to {there}" for here, there in sorted(drive.closed))
    closures = closed and f"\nThese segments are closed today, in the direction given: {closed}."
    return (
        f"Find the fastest legal drive from junction {drive.start} to junction {drive.goal}, in a "
        f"town whose junctions are numbered from 0 to {len(drive.town.junctions) - 1}. {RULES}"
        f"{closures}"
    )


def prompt(drive: Drive) -> str:
    town, lines = drive.town, [MAP_KEY]
    for here, (east, north) in enumerate(town.junctions):
        exits = "".join(f" {there}:{town.seconds[here, there]}" for there in town.exits[here])
        bans = "".join(f" no {before}>{after}" for before, _, after in town.bans[here])
        lines.append(f"{here} ({east},{north}){exits}{bans}")
    return "\n\n".join([_request(drive), "\n".join(lines), CLOSING])


def tools_prompt(drive: Drive) -> str:
    return f"{_request(drive)}\nLook the map up with the tool `{JUNCTIONS.name}`.\n\n{CLOSING}"


def lookups(drive: Drive) -> Iterator[list[tuple[str, dict[str, Any]]]]:
    ids = list(range(len(drive.town.junctions)))
    yield [(JUNCTIONS.name, {"ids": ids[at : at + MAX_IDS]}) for at in ids[::MAX_IDS]]


def canonical(drive: Drive) -> str:
    """Positions and ids are left out. A junction stands for the times of its exits."""
    town = drive.town
    roles = {drive.start: "start", drive.goal: "goal"}
    marks = [
        (roles.get(here, ""), sorted(town.seconds[here, there] for there in exits))
        for here, exits in enumerate(town.exits)
    ]
    groups = town.seconds, town.banned, drive.closed
    return str([sorted([marks[each] for each in item] for item in group) for group in groups])


def reasoning_trace(task: Task[Drive]) -> ReasoningTrace:
    drive = task.problem
    search = Dijkstra[Segment]((NOWHERE, drive.start), partial(legal_moves, drive))
    yield "Dijkstra's algorithm on segments, since legal turns depend on the way in."
    for state in search:
        if state in search.parent:
            before = search.parent[state][0]
            way_in = "the start" if before == NOWHERE else before
            yield f"{state[0]} to {state[1]}, from {way_in}: {last_step(search, state)}"
        if state[1] == drive.goal:
            path = [here for _, here in search.route(state).states]
            yield f"Back from the goal: {' '.join(map(str, path[::-1]))}"
            return dumps({"path": path})
    yield "No other segment can be entered, and none of these ends at the goal."
    return dumps({"path": None})


def picture(task: Task[Drive], attempt: Attempt | None) -> Scene:
    drive, town = task.problem, task.problem.town
    best = loads(task.answer)["path"]
    step = failed_step(attempt)
    plan = points_of(town, attempted_ids(attempt, "path", len(town.junctions)))
    start, goal = points_of(town, (drive.start, drive.goal))
    turns = points_of(town, sorted({turn[1] for turn in town.banned}))
    return town_scene(
        town,
        [
            *(Line(points_of(town, each), FAILURE, 0.22, "#") for each in sorted(drive.closed)),
            *(Marker(each, FAILURE, radius=0.17) for each in turns),
        ],
        optimal=[points_of(town, best)] if best else [],
        plan=[plan[: step + 1 if step else None]] if plan else [],
        failure=plan[: step + 1][-1] if step and plan else None,
        markers=[Marker(start, START, "S", 0.6), Marker(goal, GOAL, "G", 0.6)],
        notes=[
            f"From junction {drive.start} to {drive.goal}: "
            + (f"{task.optimum} s at best" if best else "there is no legal drive"),
            f"{KEY} Red: closures, and junctions with a banned turn.",
        ],
    )


MAKER = Maker[Drive](
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda drive, _: 1 + bisect_left(JUNCTIONS_BY_DIFFICULTY, len(drive.town.junctions)),
    baselines=BASELINES,
    searches=SEARCHES,
    guess=guess,
    picture=picture,
    reasoning_trace=reasoning_trace,
    tool_view=ToolView(tools_prompt, lookups),
)
