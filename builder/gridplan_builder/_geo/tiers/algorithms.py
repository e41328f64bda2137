"""The `algorithms` tier: the best search, admissible heuristics and probabilistic roadmaps."""

import math
from functools import partial
from itertools import product
from random import Random
from typing import Any

from gridplan._json import whole
from gridplan._kinds.geo import heuristics, roadmap, search_choice
from gridplan._kinds.geo.grid import Grid
from gridplan._kinds.geo.ground import parse_ground
from gridplan_builder._geo import network
from gridplan_builder._geo.landscape import obstacles, patches
from gridplan_builder._geo.roadmap import SAMPLES_BY_DIFFICULTY
from gridplan_builder._geo.tiers import races
from gridplan_builder._geo.tiers.hardness import no_shortcut_solves
from gridplan_builder._geo.ways import costs_to
from gridplan_builder._sampling import OneByOne, Stratum

DIFFICULTIES = range(1, 6)
# Height, width and neighbours.
MAPS = ((4, 5, 4), (6, 6, 4), (7, 7, 8), (8, 9, 4), (10, 10, 8))
# Whether each of three heuristics is admissible. Each is so in half of the patterns.
PATTERNS = [each for each in product((True, False), repeat=3) if any(each) and not all(each)]
# A plane's side, its obstacles and the roadmap's radius.
PLANES = ((12, 2, 8), (20, 3, 11), (30, 4, 14), (50, 6, 20), (80, 8, 28))


def propose_estimates(pattern: tuple[bool, ...], seed: int, difficulty: int) -> Any:
    """Each scale lies at least 3% to one side of the greatest that is admissible on the map."""
    rng, (height, width, neighbours) = Random(seed), MAPS[difficulty - 1]
    rows, low = obstacles(rng, height, width, 0.15, 3), rng.randint(1, 4)
    cost = patches(rng, height, width, [low, low + 1, low + 3, low + 5], 2)
    goal = rng.choice(Grid(tuple(rows)).free_cells())
    # A dear goal keeps the counterexamples away from the cells next to it.
    cost[goal[0]][goal[1]] = low + 5
    spec = {"grid": rows, "neighbours": neighbours, "terrain": {"cost": cost, "charge": "entered"}}
    costs = costs_to(parse_ground(spec), [goal])
    if len(costs) < 0.7 * height * width:
        return None
    listed = []
    for metric, admissible in zip(rng.sample(list(heuristics.METRICS), 3), pattern, strict=True):
        distance = heuristics.Heuristic(metric, 1).estimate
        greatest = min(left / distance(at, goal) for at, left in costs.items() if left)
        shift = rng.uniform(0.03, 0.15)
        tenths = 10 * greatest * (1 - shift if admissible else 1 + shift)
        scale = (math.floor if admissible else math.ceil)(tenths) / 10
        listed.append({"metric": metric, "scale": whole(scale)})
    return spec | {"goal": list(goal), "heuristics": listed}


def propose_roadmap(seed: int, difficulty: int) -> Any:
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


_HARD_ESTIMATES = partial(no_shortcut_solves, heuristics.KIND)
_ROADMAPS = OneByOne(propose_roadmap, network.is_hard, solve=network.shortest)

# Each kind weighs 12 in each difficulty.
TIERS = {
    "algorithms": [
        *(
            Stratum(
                search_choice.KIND,
                difficulty,
                OneByOne(
                    partial(races.propose, name), lambda *_: True, solve=partial(races.won_by, name)
                ),
                3,
                name,
            )
            for difficulty, name in product(DIFFICULTIES, search_choice.COMPLEXITY)
        ),
        *(
            Stratum(
                heuristics.KIND,
                difficulty,
                OneByOne(partial(propose_estimates, pattern), _HARD_ESTIMATES, batch=64),
                2,
                "admissible: " + " ".join(f"h{n}" for n, holds in enumerate(pattern, 1) if holds),
            )
            for difficulty, pattern in product(DIFFICULTIES, PATTERNS)
        ),
        *(Stratum(roadmap.KIND, difficulty, _ROADMAPS, 12) for difficulty in DIFFICULTIES),
    ]
}
