"""How often the 50% level's 95% interval holds the truth, by seeded simulation.

Run `python -m benchmarks.coverage`. It prints Markdown tables.
"""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy import special

from gridplan_cli._reporting.measure.crossing import Counts, half_level, level_difference

Array = NDArray[np.float64]
Curve = Callable[[Array], Array]
"""A tier's chance of success, from how far the level lies past the model's ability."""
Tiers = Sequence[Curve]
Interval = Sequence[float | None]

RUNS = 300
LEVELS = np.arange(1.0, 11)
# Each run has an ability of its own, so true levels fall anywhere between the integers.
ABILITIES = (4.5, 6.5)


def logistic(slope: float, ceiling: float = 1, floor: float = 0, shift: float = 0) -> Curve:
    return lambda past: floor + (ceiling - floor) * special.expit(slope * (shift - past))


def cliff(ceiling: float) -> Curve:
    return lambda past: np.where(past < 0, ceiling, 0.0)


SCENARIOS: dict[str, Tiers] = {
    "slope 0.5": [logistic(0.5)] * 5,
    "slope 1": [logistic(1)] * 5,
    "slope 3": [logistic(3)] * 5,
    "slope 1, ceiling 90%": [logistic(1, 0.9)] * 5,
    "slope 0.5, ceiling 80%": [logistic(0.5, 0.8)] * 5,
    "slope 1, ceiling 80%": [logistic(1, 0.8)] * 5,
    "slope 3, ceiling 80%": [logistic(3, 0.8)] * 5,
    "slope 1.5, floor 25%": [logistic(1.5, floor=0.25)] * 5,
    "cliff": [cliff(1)] * 5,
    "cliff, ceiling 80%": [cliff(0.8)] * 5,
    "tiers a level apart": [logistic(1.5, 0.9, shift=shift) for shift in range(-2, 3)],
    "three tiers fall 5 levels before two": [
        *[logistic(2, shift=-2.5)] * 3,
        *[logistic(2, shift=2.5)] * 2,
    ],
    "one tier never solved": [*[logistic(1.5)] * 4, cliff(0)],
    "slope 8, ceiling 80%": [logistic(8, 0.8)] * 5,
    # The hardest case: success barely passes a half, and then falls steeply.
    "slope 3, ceiling 60%": [logistic(3, 0.6)] * 5,
}
COMPARISONS: dict[str, tuple[str, str, float]] = {
    "equal, slope 1": ("slope 1", "slope 1", 0),
    "equal, slope 0.5, ceiling 80%": ("slope 0.5, ceiling 80%", "slope 0.5, ceiling 80%", 0),
    "equal, tiers a level apart": ("tiers a level apart", "tiers a level apart", 0),
    "one level better, slope 1": ("slope 1", "slope 1", 1),
    "half a level better, slope 3": ("slope 3", "slope 3", 0.5),
    "ceiling from 80% to 100%": ("slope 1, ceiling 80%", "slope 1", 0),
}
"""The first model's scenario, the second's, and how much more ability the second has."""


def simulate(rng: np.random.Generator, tiers: Tiers, ability: float, tasks: int = 8) -> Counts:
    return {
        (str(tier), int(level)): (tasks, float(solved))
        for tier, curve in enumerate(tiers)
        for level, solved in zip(LEVELS, rng.binomial(tasks, curve(LEVELS - ability)), strict=True)
    }


def true_level(tiers: Tiers, ability: float) -> float:
    """Where the tiers' mean crosses 50%. A cliff is halfway between the levels on either side."""
    grid = np.linspace(LEVELS[0], LEVELS[-1], 9001)
    success = np.mean([curve(grid - ability) for curve in tiers], axis=0)
    first_below = np.argmax(success < 0.5)
    if success[first_below - 1] - success[first_below] > 0.1:
        return float(np.ceil(ability) - 0.5)
    return float(grid[first_below])


def covers(interval: Interval, truth: float) -> bool:
    low, high = interval
    return (low is None or low <= truth) and (high is None or truth <= high)


def width(interval: Interval, least: float, most: float) -> float:
    """An open end counts as the furthest that the levels tried allow."""
    low, high = interval
    return (most if high is None else high) - (least if low is None else low)


def level_figures(tiers: Tiers) -> list[str]:
    rng = np.random.default_rng(1)
    covered, widths, errors = [], [], []
    for ability in rng.uniform(*ABILITIES, RUNS):
        truth = true_level(tiers, ability)
        found = half_level(simulate(rng, tiers, ability))
        lowest, highest = found["tried"]
        level = {None: found["level"], "below": lowest, "above": highest}[found["beyond"]]
        covered.append(covers(found["interval"], truth))
        widths.append(width(found["interval"], lowest, highest))
        errors.append(level - truth)
    return [f"{fmean(covered):.0%}", f"{fmean(widths):.2f}", f"{fmean(errors):+.2f}"]


def difference_figures(first: Tiers, second: Tiers, gain: float) -> list[str]:
    rng = np.random.default_rng(2)
    span = LEVELS[-1] - LEVELS[0]
    covered, widths, different = [], [], []
    for ability in rng.uniform(*ABILITIES, RUNS):
        truth = true_level(second, ability + gain) - true_level(first, ability)
        before = simulate(rng, first, ability)
        after = simulate(rng, second, ability + gain)
        _, interval = level_difference(before, after)
        covered.append(covers(interval, truth))
        widths.append(width(interval, -span, span))
        different.append(not covers(interval, 0))
    return [f"{fmean(covered):.0%}", f"{fmean(widths):.2f}", f"{fmean(different):.0%}"]


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(title: str, last: str) -> None:
    print()
    print_row(title, "all tiers: coverage", "width", last, "one tier: coverage", "width", last)
    print_row(*["---"] * 7)


def main() -> None:
    print(f"{RUNS} runs a figure, 10 levels, 8 tasks a cell. Widths and bias are means, in levels.")
    print("All tiers are five. One tier is the scenario's first.")
    print_header("level", "bias")
    for name, tiers in SCENARIOS.items():
        print_row(name, *level_figures(tiers), *level_figures(tiers[:1]))
    print_header("difference", "called different")
    for name, (one, other, gain) in COMPARISONS.items():
        first = SCENARIOS[one]
        second = SCENARIOS[other]
        together = difference_figures(first, second, gain)
        alone = difference_figures(first[:1], second[:1], gain)
        print_row(name, *together, *alone)


if __name__ == "__main__":
    main()
