"""The verifiers taskset `gridplan-endless`, which verifiers finds by this module's name."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from gridplan._extras import needs_extra

with needs_extra("verifiers", "gridplan_endless"):
    import verifiers.v1 as vf
    from pydantic import Field, model_validator

from gridplan import GridplanEnv, GridplanHarness
from gridplan._adapters.records import view_record
from gridplan._adapters.verifiers.v1.taskset import GradingConfig, GridplanTask, task_of
from gridplan._data.selection import seconds_for
from gridplan._data.splits import TRAIN
from gridplan._data.views import TEXT
from gridplan_builder import stream
from gridplan_builder._sampling.subsets import has_levels

__all__ = ["EndlessTaskset", "GridplanEnv", "GridplanHarness"]


class EndlessConfig(GradingConfig):
    """The fields are those of `gridplan_builder.stream`."""

    id: vf.ID = "gridplan-endless"
    subset: str = "ladder"
    tiers: list[str] | None = None
    difficulty: list[int] | None = None
    seed: int = 0
    start: int = Field(0, ge=0)
    view: str = TEXT
    recipe: Path | None = None
    jobs: int = Field(0, ge=0)

    def rows(self, jobs: int = 0) -> Iterator[dict[str, Any]]:
        chosen = self.subset, self.tiers, self.difficulty
        return stream(*chosen, self.seed, self.start, self.view, recipe=self.recipe, jobs=jobs)

    @model_validator(mode="after")
    def _check(self) -> Self:
        """A worker or a replay may run elsewhere, without the recipe, and needs no rows."""
        if self.recipe is None:
            self.rows()
        return self


class EndlessTaskset(vf.Taskset[GridplanTask, EndlessConfig]):
    INFINITE = True

    def load(self) -> Iterator[GridplanTask]:
        config = self.config
        # A stream has no rows to hash, so its digest stands for its arguments.
        named = f"{config.subset} {config.tiers} {config.difficulty} {config.seed} {config.recipe}"
        origin = {"subset": config.subset, "split": TRAIN, "dataset": "the endless stream"}
        origin |= view_record(config.view)
        origin["digest"] = sha256(named.encode()).hexdigest()
        for position, row in enumerate(config.rows(config.jobs)):
            seconds = seconds_for(config.subset, has_levels(config.subset), row["kind"])
            yield task_of(row, position, origin, seconds, config.task)
