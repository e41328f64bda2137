"""Whole commands, from the default build to a million rows."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measuring import Figure, interleaved, program, ratios, rounded, run

MOST_ROUNDS = 3


def figures(rounds: int, folder: Path) -> Iterator[Figure]:
    gridplan, memory = program("gridplan"), list[float]()
    rounds = min(rounds, MOST_ROUNDS)

    def build(*arguments: object) -> float:
        return run([gridplan, "build", "--jobs", 2, *arguments], folder).seconds

    def million(jobs: int) -> float:
        size = "--subset", "route", "--train", 1_000_000
        done = run([gridplan, "build", *size, "--jobs", jobs, "--out", "million"], folder)
        if jobs == 1:
            memory.append(done.megabytes)
        return done.seconds

    whole, geo, carcassonne = interleaved(
        rounds, build, lambda: build("--subset", "geo"), lambda: build("--subset", "carcassonne")
    )
    yield Figure("the default build", whole, "s", "under 90")
    yield Figure("building `geo`", geo, "s", "under 30")
    yield Figure("building `carcassonne`", carcassonne, "s", "under 40")

    tenth, two, one = interleaved(
        rounds,
        lambda: build("--subset", "route", "--train", 100_000),
        lambda: million(2),
        lambda: million(1),
    )
    basis = f"{rounded(median(two))} against {{}} s".format
    work = "a million `route` rows"
    tenfold = ratios(two, tenth)
    yield Figure(
        f"{work}, time against 100,000",
        tenfold,
        "times",
        "at most 12",
        basis(rounded(median(tenth))),
    )
    yield Figure(
        f"{work}, `--jobs 2` against 1",
        ratios(one, two),
        "times",
        "1.6",
        basis(rounded(median(one))),
    )
    yield Figure(f"{work}, memory in one process", memory, "MB", "under 1,000")

    verified = run([gridplan, "verify", "million", "--jobs", 2], folder)
    yield Figure(
        "verifying them, memory", [verified.megabytes], "MB", "", f"{verified.seconds:.0f} s"
    )
    few = gridplan, "eval", "--baseline", "solver", "--split", "train", "-n", 20
    large, small = (run([*few, *more], folder).megabytes for more in (("--dataset", "million"), ()))
    yield Figure(
        "evaluating 20 of them, memory", [large], "MB", "", f"{small:.0f} MB on the release"
    )
