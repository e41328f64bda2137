"""What a turn costs: in fog against Minigrid, an opponent's move, and late in a long episode.

A step reads the reply, moves and writes the observation. Minigrid takes a random action in
FourRooms.
"""

import json
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import mean, median
from typing import Any

from minigrid.envs import FourRoomsEnv

import gridplan
from benchmarks.evaluating import inspect_eval, vf_eval
from benchmarks.measuring import Figure, cpu_seconds, interleaved, program, ratios, rounded, run
from gridplan._data.dataset import open_dataset
from gridplan._grading.grading import read_task, tagged
from gridplan._kinds.carcassonne.game import OPPONENTS, Match
from gridplan.trainers import TRLEnvironment
from tests.support.chat_server import chat_server

EARLY, LATE = slice(10, 30), slice(190, 210)


def figures(rounds: int, folder: Path) -> Iterator[Figure]:
    top = [row for row in open_dataset().rows("play", "dev") if row["difficulty"] == 10]
    fogs, games = ([row for row in top if row["tier"] == tier] for tier in ("fog", "game"))
    ours, peers = interleaved(rounds, partial(_fog_step, fogs), _minigrid_step)
    yield Figure("a fog step at level 10", ours, "ms", "under 0.2")
    basis = f"{rounded(median(ours))} against {rounded(median(peers))} ms"
    yield Figure("the same, CPU against Minigrid's step", ratios(ours, peers), "times", "", basis)
    moves = [_opponent_moves(games) for _ in range(rounds)]
    basis = f"the slowest move took {rounded(median(map(max, moves)))} ms"
    yield Figure("a move of the opponent `search`", list(map(mean, moves)), "ms", "under 50", basis)
    players: dict[str, Callable[[], list[float]]] = {
        "`gridplan.start`": lambda: _turns(gridplan.start(fogs[0]).step),
        "`TRLEnvironment`": lambda: _turns(_trl(fogs[0])),
        "`gridplan eval`": partial(_served, _eval, folder),
        "`vf-eval`": partial(_served, _vf_eval, folder),
        "Inspect": partial(_served, _inspect, folder),
    }
    for name, player in players.items():
        found = [player() for _ in range(rounds)]
        early, late = ([1000 * median(each[part]) for each in found] for part in (EARLY, LATE))
        basis = f"{rounded(median(late))} against {rounded(median(early))} ms"
        work = f"turn 200 against turn 20, through {name}"
        yield Figure(work, ratios(late, early), "times", "about 1", basis)


def _fog_step(rows: list[dict[str, Any]]) -> float:
    scripts = [list(map(tagged, json.loads(row["answer"]))) for row in rows]
    episodes = list(map(gridplan.start, rows))

    def play() -> None:
        for episode, replies in zip(episodes, scripts, strict=True):
            deque(map(episode.step, replies), maxlen=0)

    return 1000 * cpu_seconds(play) / sum(map(len, scripts))


def _minigrid_step() -> float:
    (world := FourRoomsEnv(max_steps=10**6)).reset(seed=0)
    actions = Random(0).choices(range(3), k=2000)
    return 1000 * cpu_seconds(lambda: deque(map(world.step, actions), maxlen=0)) / len(actions)


def _opponent_moves(rows: list[dict[str, Any]]) -> list[float]:
    """It plays both sides."""
    times = []
    for row in rows:
        match = Match(read_task(row).problem.deck)
        while not match.over:
            began = time.process_time()
            move = OPPONENTS["search"](match.public())
            times.append(1000 * (time.process_time() - began))
            match.play(move.change, move.meeple)
    return times


def _trl(row: dict[str, Any]) -> Callable[[str], object]:
    (environment := TRLEnvironment()).reset(**row)
    return environment.submit


def _turns(step: Callable[[str], object]) -> list[float]:
    times = []
    for _ in range(LATE.stop):
        began = time.perf_counter()
        step("U")
        times.append(time.perf_counter() - began)
    return times


def _served(command: Callable[[str], list[object]], folder: Path) -> list[float]:
    """From each request's arrival at an instant model to the next one's."""
    arrivals: list[float] = []

    def answer(_: str) -> str:
        arrivals.append(time.perf_counter())
        return "<answer>U</answer>"

    with chat_server(answer, record=False) as server:
        run(command(server.url), folder)
    return [later - sooner for sooner, later in pairwise(arrivals)]


def _eval(url: str) -> list[object]:
    chosen = "--subset", "play", "--tier", "fog", "--difficulty", 10, "-n", 1
    return [program("gridplan"), "eval", "--model", "m", "--base-url", url, *chosen]


def _vf_eval(url: str) -> list[object]:
    chosen = {"subset": "play", "tiers": '["fog"]', "difficulty": "[10,10]"}
    words = (word for name, value in chosen.items() for word in (f"--env.taskset.{name}", value))
    return [*vf_eval(url, 1, "dev"), *words]


def _inspect(url: str) -> list[object]:
    chosen = "-T", "subset=play", "-T", "tiers=fog", "-T", "difficulty=10"
    return [*inspect_eval(url, 1, "dev"), *chosen]
