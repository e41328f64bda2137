"""What the user asked of `gridplan eval`."""

import os
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from gridplan._data import Selection
from gridplan_cli._evaluation.endpoint import Endpoint

Settings = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    selection: Selection
    named: str | None
    """The dataset as the user wrote it."""
    player: Endpoint | str
    """A server, or a baseline's name."""
    limit: int | None
    rollouts: int
    sampling: dict[str, Any]
    concurrency: int
    timeout: float | None
    retries: int

    @property
    def server(self) -> Endpoint | None:
        return self.player if isinstance(self.player, Endpoint) else None

    @property
    def tasks(self) -> int:
        return min(self.limit or self.selection.size, self.selection.size)

    @property
    def title(self) -> str:
        return f"{self.selection.subset} {self.server.model if self.server else self.player}"

    def settings(self) -> Settings:
        """All that decides the replies and their scores, which a resumed run must repeat."""
        pinned, server = self.selection.source.name, self.server
        return {
            **self.selection.origin(),
            **self.selection.part.settings(),
            "hub_name": self.named if pinned and not os.path.isabs(pinned) else None,
            "tasks": self.tasks,
            "rollouts": self.rollouts,
            "reward": self.selection.reward,
            **({"model": server.model, "url": server.url} if server else {"baseline": self.player}),
            "sampling": self.sampling,
            # Another version hashes tasks its own way, and would drop every saved rollout.
            "verifiers": version("verifiers"),
        }


def pinned_dataset(named: str | None, saved: Settings | None) -> str | None:
    """A resumed run stays on the commit that it began with, wherever the branch has gone."""
    if named and saved and saved.get("hub_name") == named:
        return str(saved.get("dataset"))
    return named
