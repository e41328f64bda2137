"""`rescue-v1`: its solver, prompt, lazy policies and picture."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

from gridplan._answers import Cell
from gridplan._errors import TaskError
from gridplan._json import dumps
from gridplan._kinds.geo.rescue import Mission, in_time
from gridplan._rules import Task
from gridplan_builder._geo import grid_text as text
from gridplan_builder._geo import paths
from gridplan_builder._geo.essay import ESSAY
from gridplan_builder._geo.grid_picture import with_paths
from gridplan_builder._geo.grounds import description, ground_form, ground_scene
from gridplan_builder._geo.search import Search
from gridplan_builder._geo.ways import tour, travel_cost
from gridplan_builder._makers import Attempt, Maker, Solution
from gridplan_builder._pictures.scene import GOAL, START, Marker, Scene

VICTIMS_BY_DIFFICULTY = (4, 5, 6, 7, 9)

State = tuple[frozenset[Cell], Cell]
"""The victims saved, and where the team stands."""


def _savable(mission: Mission, state: State, now: float) -> Iterator[tuple[Cell, float]]:
    """Each victim who can be reached in time and leaves time to return, with the travel there."""
    (saved, here), ground = state, mission.ground
    for at, victim in mission.victims.items():
        if at in saved:
            continue
        travel = travel_cost(ground, here, at)
        back = now + travel + travel_cost(ground, at, mission.base)
        if in_time(now + travel, victim.deadline) and in_time(back, mission.time_limit):
            yield at, travel


def _path(mission: Mission, order: Sequence[Cell]) -> list[Cell]:
    return tour(mission.ground, [mission.base, *order, mission.base])


def try_solving(mission: Mission) -> Solution | None:
    """Dijkstra over sets of victims. Arriving earlier never hurts, so a state needs one time."""

    def moves(state: State) -> Iterator[tuple[State, float]]:
        for at, travel in _savable(mission, state, search.cost[state]):
            yield (state[0] | {at}, at), travel

    def value(state: State) -> int:
        return sum(mission.victims[at].value for at in state[0])

    search: Search[State] = Search((frozenset(), mission.base), moves)
    best = max(search, key=value)
    order = [at for _, at in search.route(best).states[1:]]
    return paths.solution(_path(mission, order), value(best), "value") if order else None


def solve(mission: Mission) -> Solution:
    if (solution := try_solving(mission)) is None:
        raise TaskError(
            "spec.victims has none who can be saved; extend a deadline or spec.time_limit"
        )
    return solution


def _listed(mission: Mission) -> list[str]:
    return [
        f"Victim {n} at {text.cell_text(at)}: value {value}, deadline {deadline}"
        for n, (at, (value, deadline)) in enumerate(mission.victims.items(), 1)
    ]


def prompt(mission: Mission) -> str:
    return "\n\n".join([
        f"Plan a search and rescue. A team leaves its base at {text.cell_text(mission.base)} at "
        f"time 0 and must be back there by time {mission.time_limit}. Save the greatest total "
        "value of victims; there may not be time for all of them.",
        *description(mission.ground),
        "\n".join(_listed(mission)),
        "A move takes as much time as it costs. A victim is saved, once and without delay, when "
        "the team enters their cell at or before their deadline, and need not be carried. Cells, "
        "the base among them, may be visited more than once. A path that ends after the time "
        "limit or away from the base saves nobody. Times within 0.000001 of each other count as "
        "equal. Any path that saves the greatest value is accepted, whether or not it is the "
        "fastest.",
        text.closing(
            '{"path": [[row, column], [row, column], ...], "value": number}',
            '"path" lists every cell in order, from the base back to the base, and "value" is '
            "the total that it saves.",
        ),
    ])  # fmt: skip


def canonical(mission: Mission) -> str:
    marks = [(*mission.base, 0, 0), *((*at, *victim) for at, victim in mission.victims.items())]
    return ground_form(mission.ground, mission.time_limit, marks)


def _greedy(mission: Mission, rank: Callable[[Cell, float], float]) -> str:
    """Always to the savable victim who ranks lowest, given their cell and the travel there."""
    stops, now = [mission.base], 0.0
    while options := list(_savable(mission, (frozenset(stops), stops[-1]), now)):
        at, travel = min(options, key=lambda option: rank(*option))
        stops.append(at)
        now += travel
    return dumps({"path": _path(mission, stops[1:])})


def picture(task: Task[Mission], attempt: Attempt | None) -> Scene:
    mission = task.problem
    markers = [Marker(at, GOAL, f"V{n}") for n, at in enumerate(mission.victims, 1)]
    notes = [f"S: base; back by {mission.time_limit}", *_listed(mission)]
    scene = ground_scene(mission.ground, [*markers, Marker(mission.base, START, "S")], notes)
    return with_paths(scene, mission.ground.grid, task.answer, attempt)


MAKER = Maker[Mission](
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda task, _: 1 + bisect_left(VICTIMS_BY_DIFFICULTY[:-1], len(task.victims)),
    shortcuts={
        "nearest neighbour": lambda task: _greedy(task, lambda _, travel: travel),
        "earliest deadline": lambda task: _greedy(task, lambda at, _: task.victims[at].deadline),
        "highest value": lambda task: _greedy(task, lambda at, _: -task.victims[at].value),
        "best value for time": lambda task: _greedy(
            task, lambda at, travel: travel / task.victims[at].value
        ),
    },
    guess=lambda task, rng: _greedy(task, lambda *_: rng.random()),
    picture=picture,
    essay=ESSAY,
)
