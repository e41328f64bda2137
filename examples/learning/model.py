"""A small transformer that reads a 5x5 board and writes moves one letter at a time."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

SIZE, LONGEST = 5, 16
CELLS, MOVES = ".#SG", "UDLR"
BEGIN = len(MOVES)
STEPS = torch.tensor([[-1, 0], [1, 0], [0, -1], [0, 1], [0, 0]])

Memory = list[tuple[Tensor, Tensor]]
"""Each layer's keys and values for the board, which all of a board's rollouts share."""


def encode(rows: Sequence[Mapping[str, Any]]) -> Tensor:
    boards = ("".join(json.loads(row["spec"])["board"]) for row in rows)
    return torch.tensor([[CELLS.index(cell) for cell in board] for board in boards])


def spell(moves: Tensor) -> list[str]:
    return ["".join(MOVES[move] for move in line) for line in moves.flatten(0, -2).tolist()]


class Layer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.mix = nn.Linear(width, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(
        self, tokens: Tensor, board: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        projected = self.project(tokens).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        seen = functional.scaled_dot_product_attention(query, *(board or (key, value)))
        tokens = tokens + self.mix(seen.transpose(1, 2).flatten(2))
        return tokens + self.think(tokens), (key, value)


class Walker(nn.Module):
    """Cells attend to one another, and each move attends to the cells.

    A move's token is the letter before it, and its position is the cell to which the letters so
    far add up. That sum ignores the walls: the model is told nothing of collisions or of the goal.
    """

    def __init__(self, width: int = 64, heads: int = 4, depth: int = 4) -> None:
        super().__init__()
        self.cell = nn.Embedding(len(CELLS), width)
        self.move = nn.Embedding(len(MOVES) + 1, width)
        self.row, self.column = nn.Embedding(SIZE, width), nn.Embedding(SIZE, width)
        self.layers = nn.ModuleList(Layer(width, heads) for _ in range(depth))
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, len(MOVES)))

    def _place(self, at: Tensor) -> Tensor:
        at = at.clamp(0, SIZE - 1)
        return self.row(at[..., 0]) + self.column(at[..., 1])

    def read(self, boards: Tensor) -> Memory:
        grid = torch.cartesian_prod(torch.arange(SIZE), torch.arange(SIZE))
        tokens, memory = self.cell(boards) + self._place(grid), []
        for layer in self.layers:
            tokens, keys_and_values = layer(tokens)
            memory.append(keys_and_values)
        return memory

    def logits(self, memory: Memory, previous: Tensor, at: Tensor) -> Tensor:
        tokens = (self.move(previous) + self._place(at)).flatten(1, -2)
        for layer, board in zip(self.layers, memory, strict=True):
            tokens, _ = layer(tokens, board)
        return self.head(tokens).view(*previous.shape, len(MOVES))

    def log_likelihood(self, boards: Tensor, moves: Tensor) -> Tensor:
        """Of each move in `[board, rollout, move]`."""
        previous = functional.pad(moves[..., :-1], (1, 0), value=BEGIN)
        at = _starts(boards)[:, None, None] + STEPS[previous].cumsum(dim=2)
        logits = self.logits(self.read(boards), previous, at)
        return logits.log_softmax(-1).gather(-1, moves[..., None])[..., 0]

    @torch.no_grad()
    def write(self, boards: Tensor, rollouts: int = 1, *, sample: bool = False) -> Tensor:
        """`[board, rollout, move]`. Every answer has the same length; the replay ends at G."""
        memory, moves = self.read(boards), [torch.full((len(boards), rollouts), BEGIN)]
        at = _starts(boards)[:, None]
        for _ in range(LONGEST):
            at = at + STEPS[moves[-1]]
            logits = self.logits(memory, moves[-1], at)
            if sample:
                logits = logits - torch.empty_like(logits).exponential_().log()
            moves.append(logits.argmax(-1))
        return torch.stack(moves[1:], dim=-1)


def _starts(boards: Tensor) -> Tensor:
    index = (boards == CELLS.index("S")).int().argmax(dim=1)
    return torch.stack([index // SIZE, index % SIZE], dim=-1)
