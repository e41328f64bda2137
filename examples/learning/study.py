"""Can a small model learn `route` from gridplan's reward? docs/results.md has the figures.

The model has 4 layers of width 64. At each step it is also told which cell its moves so far lead
to, ignoring walls. Supervised steps take 64 answers from a set that is deliberately small.
Policy-gradient steps take 64 of the other tasks, with 8 rollouts each. Scores use greedy decoding.
The settings were chosen on `dev`, and `test` was scored once.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from chart import draw_curves
from model import Walker
from scipy import stats
from training import Rows, reinforce, successes, supervise

import gridplan

TRAIN_TASKS, DEV_TASKS, TEST_TASKS, SUPERVISED_TASKS = 50_000, 500, 1_000, 256
SUPERVISED_STEPS, REINFORCEMENT_STEPS, STEPS_A_SCORE = 400, 1_600, 50
STAGES = ("untrained", "supervised", "reinforced")
# Public, so that anyone gets these figures. Keep the secret of a real held-out split to yourself.
SECRET = "the published secret of the gridplan learning study"


def command(*words: object) -> Any:
    line = [sys.executable, "-m", "gridplan_cli", *map(str, words), "--json"]
    return json.loads(
        subprocess.check_output(line, env=os.environ | {"GRIDPLAN_HELDOUT_SECRET": SECRET})
    )


def train_one(seed: int, train: Rows, dev: Rows, test: Rows) -> dict[str, Any]:
    """The curve on dev, and each test task's result after each stage."""
    torch.manual_seed(seed)
    model = Walker()
    curve, tested = [np.mean(successes(model, dev))], [successes(model, test)]
    stages = (
        supervise(model, train[:SUPERVISED_TASKS], SUPERVISED_STEPS),
        reinforce(model, train[SUPERVISED_TASKS:], REINFORCEMENT_STEPS),
    )
    for name, steps in zip(STAGES[1:], stages, strict=True):
        for step in steps:
            if step % STEPS_A_SCORE == 0:
                curve.append(np.mean(successes(model, dev)))
                print(f"seed {seed}, {name}, step {step}: dev {curve[-1]:.1%}", file=sys.stderr)
        tested.append(successes(model, test))
    return {"curve": curve, **dict(zip(STAGES, tested, strict=True))}


def interval(values: Any, sign: str = "") -> str:
    """The mean over tasks with its 95% bootstrap interval."""
    ends = stats.bootstrap((values,), np.mean, method="percentile", rng=0).confidence_interval
    return "{:{s}.1f} ({:{s}.1f} to {:{s}.1f})".format(
        *(100 * np.array([np.mean(values), *ends])), s=sign
    )


def table(runs: Sequence[dict[str, Any]]) -> Iterator[str]:
    yield "| seed | " + " | ".join(STAGES) + " | gain from the reward, paired |"
    yield "|---" * 5 + "|"
    groups = {**{str(seed): [run] for seed, run in enumerate(runs)}, "mean": runs}
    for name, group in groups.items():
        by_task = [np.mean([run[stage] for run in group], axis=0) for stage in STAGES]
        cells = name, *map(interval, by_task), interval(by_task[2] - by_task[1], "+")
        yield "| " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/learning"))
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    # One thread is nearly as fast for so small a model, and sums in the same order every time.
    torch.set_num_threads(1)
    began, public, heldout = time.monotonic(), args.out / "public", args.out / "heldout"

    sizes = "--train", TRAIN_TASKS, "--dev", DEV_TASKS
    command("build", "--subset", "route", *sizes, "--out", public)
    digest = command("build", "--subset", "route", "--heldout", TEST_TASKS, "--out", heldout)[
        "digest"
    ]
    baselines = command("verify", heldout)["baselines"]["route"]["test"]["all"]
    train, dev, test = (
        gridplan.load_tasks("route", split, dataset).to_list()
        for split, dataset in (("train", public), ("dev", public), ("test", heldout))
    )
    baselines["lookup by S and G"] = float(np.mean(look_up(train, test)))

    runs = [train_one(seed, train, dev, test) for seed in range(args.seeds)]
    curves = [run["curve"] for run in runs]
    draw_curves(curves, STEPS_A_SCORE, SUPERVISED_STEPS, baselines, args.out / "curve.svg")
    print("\n".join(table(runs)), "\n\n| baseline | test |\n|---|---|")
    for name, share in sorted(baselines.items(), key=lambda each: -each[1]):
        print(f"| {name} | {100 * share:.1f} |")
    weights = sum(each.numel() for each in Walker().parameters())
    minutes = (time.monotonic() - began) / 60
    print(f"\n{weights:,} weights, test digest {digest[:16]}, {minutes:.0f} minutes")


def look_up(train: Rows, test: Rows) -> list[float]:
    """Memory without sight: the commonest train answer with the same S and G."""

    def ends(row: Any) -> tuple[int, int]:
        return row["spec"].index("S"), row["spec"].index("G")

    answers: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    for row in train:
        answers[ends(row)][row["answer"]] += 1
    known = {place: counts.most_common(1)[0][0] for place, counts in answers.items()}
    return [gridplan.score(row, known.get(ends(row))) for row in test]


if __name__ == "__main__":
    main()
