"""`roadmap-v1`: its solver, prompt, baselines, picture and sampler."""

from bisect import bisect_left
from functools import partial
from random import Random
from typing import Any

from gridplan._grading.rules import Task
from gridplan._kinds.geo.roadmap import KIND, Roadmap
from gridplan_builder._drawing.scene import Scene
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Stratum
from gridplan_builder._tasks.maker import Attempt, Maker
from gridplan_builder._tasks.symmetry import SYMMETRIES
from .shared import network
from .shared.grid_search import or_refuse
from .shared.reasoning import ESSAY

SAMPLES_BY_DIFFICULTY = (6, 10, 15, 22, 30)

solve = or_refuse(
    network.shortest_route,
    "spec.samples do not join the start to the goal; add samples or raise spec.radius",
)


def prompt(roadmap: Roadmap) -> str:
    points = (f"Point {index}: ({x}, {y})" for index, (x, y) in enumerate(roadmap.points))
    boxes = [f"{a} <= x <= {c}, {b} <= y <= {d}" for a, b, c, d in roadmap.obstacles]
    return "\n\n".join([
        "Build a probabilistic roadmap (PRM) from the given samples and find the shortest route on "
        f"it from point 0, the start, to point {roadmap.goal}, the goal. Points are (x, y) on a "
        "plane.",
        "\n".join(points),
        "\n".join(["The obstacles are these rectangles:", *boxes])
        if boxes
        else "There are no obstacles.",
        f"An edge joins two points if their Euclidean distance is at most {roadmap.radius} and the "
        "straight segment between them has no point in common with any obstacle. Touching an "
        "obstacle's side or corner is a collision, so a sample inside an obstacle or on its "
        "boundary has no edges. An edge runs both ways and costs its Euclidean length.",
        network.closing(""),
    ])  # fmt: skip


def canonical(roadmap: Roadmap) -> str:
    """The smallest form over all symmetries, with the start or the goal moved to the origin."""
    frames = [
        (symmetry.cell((far[0] - x, far[1] - y), 1, 1), symmetry, x, y)
        for (x, y), far in (roadmap.points[:: roadmap.goal], roadmap.points[:: -roadmap.goal])
        for symmetry in SYMMETRIES
    ]
    least, forms = min(frames)[0], []
    for _, symmetry, x, y in (frame for frame in frames if frame[0] == least):
        samples = sorted(symmetry.cell((a - x, b - y), 1, 1) for a, b in roadmap.points[1:-1])
        corners = (
            (symmetry.cell((a - x, b - y), 1, 1), symmetry.cell((c - x, d - y), 1, 1))
            for a, b, c, d in roadmap.obstacles
        )
        forms.append((samples, sorted(list(map(sorted, zip(*e, strict=True))) for e in corners)))
    return str((roadmap.radius, least, min(forms)))


def picture(task: Task[Roadmap], attempt: Attempt | None) -> Scene:
    roadmap = task.problem
    notes = [f"From 0 to {roadmap.goal} by edges of at most {roadmap.radius}; y grows upward"]
    return network.network_scene(task, attempt, roadmap.points, notes, roadmap.obstacles)


MAKER = Maker[Roadmap](
    solve=solve,
    reasoning_trace=network.reasoning_trace,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda roadmap, _: (
        1 + bisect_left(SAMPLES_BY_DIFFICULTY[:-1], len(roadmap.points[1:-1]))
    ),
    baselines=network.BASELINES,
    guess=network.guess,
    picture=picture,
    essay=ESSAY,
)


# The sampler.

# A plane's side, its obstacles and the roadmap's radius.
PLANES = ((12, 2, 8), (20, 3, 11), (30, 4, 14), (50, 6, 20), (80, 8, 28))


def propose(seed: int, difficulty: int) -> Any:
    rng, (side, count, radius) = Random(seed), PLANES[difficulty - 1]

    def between(low: float, high: float) -> int:
        return int(side * (low + (high - low) * rng.random()) + 0.5)

    boxes = []
    for _ in range(count):
        x, y = between(0.15, 0.7), between(0.15, 0.7)
        long, short = between(0.15, 0.3), between(0.05, 0.12)
        across, up = (long, short) if rng.random() < 0.5 else (short, long)
        boxes.append([x, y, x + across, y + up])
    turn = rng.choice((1, -1))
    ends = [[between(*edge), between(0, 1)][::turn] for edge in ((0, 0.08), (0.92, 1))]
    start, goal = rng.sample(ends, 2)
    spots = rng.sample(range((side + 1) ** 2), SAMPLES_BY_DIFFICULTY[difficulty - 1])
    samples = [list(divmod(spot, side + 1)) for spot in spots]
    covered = any(a <= x <= c and b <= y <= d for x, y in (start, goal) for a, b, c, d in boxes)
    if covered or start in samples or goal in samples:
        return None
    return {"start": start, "goal": goal, "samples": samples, "obstacles": boxes, "radius": radius}


_SAMPLER = RejectionSampler(
    propose, partial(network.is_hard_network, KIND), solve=network.shortest_route
)
# In the tier `algorithms`, each kind's weights add up to 12 for each difficulty.
STRATA = [Stratum(KIND, difficulty, _SAMPLER, 12) for difficulty in DIFFICULTIES]
