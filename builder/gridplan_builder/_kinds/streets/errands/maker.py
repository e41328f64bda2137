"""`errands-v1`: its canonical form, lookups, reasoning trace and picture."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from gridplan._grading.json_text import dumps, loads
from gridplan._grading.rules import Task
from gridplan._kinds.streets.errands import FIND_PLACES, HOME, MAX_PAIRS, TRAVEL_TIMES, Day, clock
from gridplan_builder._drawing.scene import MUTED, PLACE, START, Marker, Point, Scene
from gridplan_builder._tasks.maker import (
    NO_PICTURE,
    Attempt,
    Maker,
    ReasoningTrace,
    Solution,
    ToolView,
)
from ..picture import KEY, attempted_ids, failed_step, points_of, town_scene
from ..routing import Router
from .baselines import BASELINES, SEARCHES, answer_of, guess, ready_places
from .solver import best_schedule
from .text import prompt, tools_prompt

ERRANDS_BY_DIFFICULTY = 2, 4, 8, 14


def solve(day: Day) -> Solution:
    schedule = best_schedule(day)
    return Solution(schedule and schedule.home, answer_of(schedule))


def canonical(day: Day) -> str:
    """Names, ids and wording are left out. A place stands for its hours and travel times."""
    marks = []
    for errand in day.errands:
        places = sorted(
            (list(map(list, day.places[it].open)), day.travel[HOME][it], sorted(day.travel[it]))
            for it in day.places_of(errand.category)
        )
        marks.append(str((errand.minutes, errand.start, places)))
    return str((day.leave, sorted(marks), sorted({(marks[a], marks[b]) for a, b in day.before})))


def lookups(day: Day) -> Iterator[list[tuple[str, dict[str, Any]]]]:
    yield [(FIND_PLACES.name, {"category": errand.category}) for errand in day.errands]
    ids = [HOME, *day.errand_at]
    rows = MAX_PAIRS // len(ids)
    yield [
        (TRAVEL_TIMES.name, {"origins": ids[at : at + rows], "destinations": ids})
        for at in range(0, len(ids), rows)
    ]


def reasoning_trace(task: Task[Day]) -> ReasoningTrace:
    """Keeps the earliest finish for each set of errands and latest place."""
    day = task.problem
    layer: dict[tuple[frozenset[int], int], tuple[int, list[int]]] = {
        (frozenset(), HOME): (day.leave, [])
    }
    for count in range(1, len(day.errands) + 1):
        yield f"Stop {count}:"
        previous, layer = layer, {}
        for (done, here), (time, stops) in previous.items():
            for place in ready_places(day, done):
                errand, minutes = day.errand_at[place], day.travel[here][place]
                line = f"{_listed([*stops, place])}: {clock(time)}+{minutes}"
                if (start := day.earliest_start(place, time + minutes)) is None:
                    yield f"{line}, too late"
                    continue
                finish, state = start + day.errands[errand].minutes, (done | {errand}, place)
                is_better = state not in layer or finish < layer[state][0]
                yield f"{line}, {clock(start)}-{clock(finish)}{'' if is_better else ', no better'}"
                if is_better:
                    layer[state] = finish, [*stops, place]
        if not layer:
            yield "No plan gets this far."
            return answer_of(None)
    yield "Home:"
    returns = []
    for (_, here), (time, stops) in layer.items():
        minutes = day.travel[here][HOME]
        returns.append((time + minutes, stops))
        yield f"{_listed(stops)}: {clock(time)}+{minutes}={clock(time + minutes)}"
    yield f"The earliest is {clock(min(returns)[0])}."
    return dumps({"stops": min(returns)[1]})


def _listed(stops: Sequence[int]) -> str:
    return " ".join(map(str, stops))


def picture(task: Task[Day], attempt: Attempt | None) -> Scene:
    day, town = task.problem, task.problem.town
    if town is None:
        return NO_PICTURE
    junctions = [place.junction or 0 for place in day.places]
    spots = points_of(town, junctions)

    def route(stops: Sequence[int]) -> list[Point]:
        legs = pairwise(junctions[each] for each in (HOME, *stops))
        paths = (Router(town, here).path_to(there) or (here, there) for here, there in legs)
        return [point for path in paths for point in points_of(town, path)]

    best = loads(task.answer)["stops"] or []
    step = failed_step(attempt)
    stops = attempted_ids(attempt, "stops", len(day.places))[: step or len(day.errands) + 2]
    shown = {*best, *stops} - {HOME}
    outcome = f"home at {clock(task.optimum)} at best" if best else "the errands cannot all be done"
    return town_scene(
        town,
        [Marker(spot, MUTED, radius=0.25) for spot in spots],
        optimal=[route([*best, HOME])] if best else [],
        plan=[route(stops if step else [*stops, HOME])] if stops else [],
        failure=spots[stops[-1]] if step and stops else None,
        markers=[
            *(Marker(spots[each], PLACE, str(each), 0.55) for each in sorted(shown)),
            Marker(spots[HOME], START, "H", 0.6),
        ],
        notes=[
            f"Leaving at {clock(day.leave)}: {outcome}",
            *([", ".join(f"{it} {day.places[it].name}" for it in best)] if best else []),
            f"{KEY} Grey dots: other places.",
        ],
    )


MAKER = Maker[Day](
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda day, _: 1 + bisect_left(ERRANDS_BY_DIFFICULTY, len(day.errands)),
    baselines=BASELINES,
    searches=SEARCHES,
    guess=guess,
    picture=picture,
    reasoning_trace=reasoning_trace,
    tool_view=ToolView(tools_prompt, lookups),
)
