"""`roadmap-v1`: its answer, prompt and picture."""

from bisect import bisect_left

from gridplan._kinds.geo.roadmap import Roadmap
from gridplan._rules import Task
from gridplan_builder._geo import network
from gridplan_builder._geo.essay import ESSAY
from gridplan_builder._geo.network_picture import network_scene
from gridplan_builder._makers import Attempt, Maker, Solution
from gridplan_builder._pictures.scene import Scene
from gridplan_builder._symmetry import SYMMETRIES

SAMPLES_BY_DIFFICULTY = (6, 10, 15, 22, 30)


def solve(roadmap: Roadmap) -> Solution:
    return network.solve(
        roadmap,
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
        network.request(""),
    ])  # fmt: skip


def canonical(roadmap: Roadmap) -> str:
    """The ends are moved so that one is at the origin, and only the least pair is written out."""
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
    return network_scene(task, attempt, roadmap.points, notes, roadmap.obstacles)


MAKER = Maker[Roadmap](
    solve=solve,
    prompt=prompt,
    canonical=canonical,
    difficulty=lambda roadmap, _: 1 + bisect_left(SAMPLES_BY_DIFFICULTY[:-1], roadmap.size - 2),
    shortcuts=network.SHORTCUTS,
    guess=network.guess,
    picture=picture,
    essay=ESSAY,
)
