"""What adaptive evaluation costs and finds, against the dev split, by seeded simulation.

Run `python -m benchmarks.adaptive`. The models' success falls with a slope of 1.2 a level, and
their tokens grow 1.6 times a level. Wrong replies take longer, and 32 run at once.
"""

import argparse
import math
from heapq import heappop, heappush
from random import Random
from statistics import fmean
from typing import NamedTuple

from gridplan_cli._evaluation.steering import Steering, Ticket
from gridplan_cli._reporting.measure.crossing import Counts, half_level, level_difference

TIERS, LEVELS, DEV_TASKS = "abcde", range(1, 11), 8
SLOPE, GROWTH, CONCURRENCY, GAP = 1.2, 1.6, 32, 0.3
DEV_TOKENS = len(TIERS) * DEV_TASKS * sum(GROWTH**level for level in LEVELS)


class Model(NamedTuple):
    level: float
    """Where its success is 50%."""
    ceiling: float = 1

    def solves(self, level: int, rng: Random) -> bool:
        odds = (2 * self.ceiling - 1) * math.exp(SLOPE * (level - self.level))
        return rng.random() < self.ceiling / (1 + odds)


def on_dev(model: Model, rng: Random) -> Counts:
    return {
        (tier, level): (DEV_TASKS, sum(model.solves(level, rng) for _ in range(DEV_TASKS)))
        for tier in TIERS
        for level in LEVELS
    }


def adaptively(
    model: Model, rng: Random, precision: float, budget: float = math.inf
) -> tuple[Counts, float]:
    """The results, and their tokens as a share of the dev split's."""
    steering = Steering(dict.fromkeys(TIERS, LEVELS), precision)
    running: list[tuple[float, Ticket, bool]] = []
    now = spent = 0.0
    while True:
        while len(running) < CONCURRENCY and (cell := steering.next_cell()):
            if spent + (tokens := GROWTH ** cell[1]) > budget:
                break
            spent, solved = spent + tokens, model.solves(cell[1], rng)
            seconds = tokens * rng.lognormvariate(0 if solved else 0.7, 0.5)
            heappush(running, (now + seconds, steering.start(cell), solved))
        if not running:
            return steering.counts, spent / DEV_TOKENS
        now, ticket, solved = heappop(running)
        steering.finish(ticket, solved)


def covers(model: Model, counts: Counts) -> bool:
    low, high = half_level(counts, adaptive=True)["interval"]
    return bool((low or -math.inf) <= model.level <= (high or math.inf))


def sign(first: Counts, second: Counts) -> int:
    """Of the difference, where a report calls it clear."""
    _, (low, high) = level_difference(first, second, adaptive=(True, True))
    return ((low or 0) > 0) - ((high or 0) < 0)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.adaptive", description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="for each figure")
    runs, rng = parser.parse_args().runs, Random(0)
    models = [Model(rng.uniform(5.5, 6.5)) for _ in range(runs)]
    pairs = [(Model(it.level - GAP / 2), Model(it.level + GAP / 2)) for it in models]
    ends = [half_level(on_dev(model, rng))["interval"] for model in models]
    dev_precision = round(fmean(high - low for low, high in ends) / 2, 2)
    print(f"The dev split has a precision of {dev_precision} levels.")
    budgeted = ([adaptively(it, rng, 0.01, DEV_TOKENS)[0] for it in pair] for pair in pairs)
    found = fmean(sign(first, second) > 0 for first, second in budgeted)
    print(f"For its tokens, adaptive runs find a gap of {GAP} levels in {found:.0%}.\n")
    print("| precision | ceiling | tasks | tokens | coverage | equals called different |")
    print("|---" * 6 + "|")
    for precision, ceiling in (dev_precision, 1), (0.25, 1), (0.25, 0.8), (0.15, 1):
        own = [model._replace(ceiling=ceiling) for model in models]
        first, second = ([adaptively(it, rng, precision) for it in own] for _ in range(2))
        tasks = fmean(sum(n for n, _ in counts.values()) for counts, _ in first + second)
        shares = (
            fmean(tokens for _, tokens in first + second),
            fmean(covers(it, run[0]) for it, run in zip(own * 2, first + second, strict=True)),
            fmean(sign(a[0], b[0]) != 0 for a, b in zip(first, second, strict=True)),
        )
        cells = precision, f"{ceiling:.0%}", f"{tasks:.0f}", *(f"{it:.1%}" for it in shares)
        print("|", *(f"{cell} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
