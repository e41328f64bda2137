"""The two stages. Each yields after every step, so that the caller can score the model."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from model import LONGEST, MOVES, Walker, encode, spell
from torch import Tensor

import gridplan

Rows = Sequence[Mapping[str, Any]]

SUPERVISED_BATCH, SUPERVISED_RATE = 64, 3e-3
TASKS_A_STEP, ROLLOUTS, REINFORCEMENT_RATE = 64, 8, 1e-3


def rewards(rows: Rows, moves: Tensor) -> Tensor:
    """`[task, rollout]`, from gridplan's own grader."""
    rollouts = moves.shape[1]
    scores = [gridplan.score(rows[i // rollouts], reply) for i, reply in enumerate(spell(moves))]
    return torch.tensor(scores).view(-1, rollouts)


def successes(model: Walker, rows: Rows) -> list[float]:
    """With the likeliest letter at each move, so that a gain is not just less random sampling."""
    return rewards(rows, model.write(encode(rows)))[:, 0].tolist()


class Descent:
    """AdamW with a short warm-up and a linear decay."""

    def __init__(self, model: Walker, rate: float, steps: int) -> None:
        self.weights = list(model.parameters())
        self.optimiser = torch.optim.AdamW(self.weights, rate, fused=True)
        self.schedule = torch.optim.lr_scheduler.LambdaLR(
            self.optimiser, lambda step: min((step + 1) / 50, 1 - step / steps)
        )

    def step(self, loss: Tensor) -> None:
        self.optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
        self.optimiser.step()
        self.schedule.step()


def supervise(model: Walker, rows: Rows, steps: int) -> Iterator[int]:
    """Imitates the reference answers."""
    boards = encode(rows)
    answers = [row["answer"] for row in rows]
    moves = torch.tensor([[MOVES.index(x) for x in each.ljust(LONGEST, "U")] for each in answers])
    used = torch.arange(LONGEST) < torch.tensor([len(each) for each in answers])[:, None]
    descent = Descent(model, SUPERVISED_RATE, steps)
    for step in range(1, steps + 1):
        batch = torch.randint(len(rows), (SUPERVISED_BATCH,))
        likelihood = model.log_likelihood(boards[batch], moves[batch, None])[:, 0]
        descent.step(-likelihood[used[batch]].mean())
        yield step


def reinforce(model: Walker, rows: Rows, steps: int) -> Iterator[int]:
    """Policy gradient against the mean of each task's rollouts. It never sees an answer."""
    rows = [{name: row[name] for name in ("id", "kind", "spec", "optimum")} for row in rows]
    descent = Descent(model, REINFORCEMENT_RATE, steps)
    for step in range(1, steps + 1):
        batch = [rows[index] for index in torch.randint(len(rows), (TASKS_A_STEP,)).tolist()]
        boards = encode(batch)
        moves = model.write(boards, ROLLOUTS, sample=True)
        reward = rewards(batch, moves)
        advantage = reward - reward.mean(dim=1, keepdim=True)
        # A group whose rollouts all score alike has no gradient, so it is not worth a pass.
        mixed = advantage.abs().sum(dim=1) > 0
        if mixed.any():
            likelihood = model.log_likelihood(boards[mixed], moves[mixed]).sum(dim=-1)
            descent.step(-(advantage[mixed] * likelihood).mean())
        yield step
