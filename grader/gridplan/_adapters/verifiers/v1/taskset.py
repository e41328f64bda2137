"""The rows of a split as verifiers tasks."""

import logging
from collections.abc import Iterator
from typing import Any, Self

import verifiers.v1 as vf
from pydantic import Field, PrivateAttr, model_validator
from verifiers.v1.task import task_key

from gridplan._data.selection import Selection, select
from gridplan._data.splits import DEV
from gridplan._data.views import IMAGE, sent_prompt, without_pictures
from gridplan._driver.episodes import replay_episode
from gridplan._errors import DatasetError, GridplanError
from gridplan._grading.grading import (
    GRADED_COLUMNS,
    checked_reward,
    own_answer_error,
    refuse_turns,
    reward_of,
    tools_of,
)
from gridplan._grading.outcomes import outcome_of
from gridplan._grading.responses import ModelTurn
from ...records import info_of, metrics_of, stored_failure, stored_turns, task_columns, view_record

# verifiers' commands show and keep only what is logged under its own name.
_log = logging.getLogger("verifiers.v1.gridplan")


class GridplanData(vf.TaskData):
    """All that a worker gets. Traces hold it too; the model sees only the prompt."""

    task_id: str
    kind: str
    tier: str
    difficulty: int
    spec: str
    optimum: str
    answer: str
    subset: str
    split: str
    dataset: str | None = None
    digest: str
    view: str | None = None

    def row(self) -> dict[str, Any]:
        prompt = [dict(each) for each in self.prompt] if isinstance(self.prompt, list) else []
        columns = {name: getattr(self, name) for name in GRADED_COLUMNS}
        return {"id": self.task_id, "prompt": prompt, "view": self.view, **columns}


def turns_of(trace: vf.Trace[Any, Any, Any], first: int = 0) -> list[ModelTurn]:
    # `trace.last_reply` strips whitespace, which would pass a route that the rules reject.
    messages = trace.assistant_messages[first:]
    calls = [call for call in trace.calls if not call.error][first:]
    fields = {"finish_reason", "usage"}
    return stored_turns(messages, (call.model_dump(include=fields) for call in calls))


def last_turn(trace: vf.Trace[Any, Any, Any]) -> ModelTurn:
    return turns_of(trace, -1)[0]


class GridplanTaskConfig(vf.TaskConfig):
    # Workers and `vf-replay` give a task this config alone, so it carries the grading options.
    _reward: str = PrivateAttr("success")
    _thinking: bool = PrivateAttr(False)


class GridplanTask(vf.Task[GridplanData, vf.State, GridplanTaskConfig]):
    @property
    def key(self) -> str:
        return self.data.task_id

    @property
    def hash(self) -> str:
        """What `--resume` goes by. PNG bytes vary by system, and the digest covers the pixels."""
        data = self.data.model_dump(mode="json", exclude_none=True)
        if self.data.view == IMAGE:
            data["prompt"] = list(map(without_pictures, data["prompt"]))
        return str(task_key(data))

    @vf.reward
    async def graded(self, trace: vf.Trace[Any, Any, Any]) -> dict[str, float]:
        thinking = self.config._thinking
        failure = stored_failure(trace.stop_condition, trace.info)
        row, turns = self.data.row(), turns_of(trace)
        outcome, result, cause = outcome_of(row, turns, failure, thinking=thinking)
        if result is None:
            raise GridplanError(cause)
        if turns and (tools := tools_of(row)):
            offered = {tool.name for tool in trace.tools or ()}
            if not offered >= {tool.name for tool in tools.functions}:
                refuse_turns(row, "this harness", "leave --env.agent.harness.id at its default")
        # An env that knows nothing of turns stops an episode after the first, as if it were over.
        may_be_unfinished = trace.stop_condition in (None, "agent_completed") and not result.success
        if may_be_unfinished and not replay_episode(row, turns, thinking=thinking).done:
            refuse_turns(row, "this env", "leave --env.id at its default")
        trace.record_metrics(metrics_of(result))
        trace.info.pop("thinking", None)
        trace.info.update(info_of(outcome, result, thinking))
        return {self.config._reward: reward_of(result, self.config._reward)}

    async def validate(self, runtime: vf.Runtime) -> bool:
        return not own_answer_error(self.data.row())


class GradingConfig(vf.TasksetConfig):
    reward: str = "success"
    """`success`, `quality` or `rubric`."""
    thinking: bool = False
    """Whether the chat template opens the thinking, so that a reply must close it."""
    task: GridplanTaskConfig = GridplanTaskConfig()

    @model_validator(mode="after")
    def _copy_to_task_config(self) -> Self:
        self.task = self.task.model_copy()
        self.task._reward, self.task._thinking = checked_reward(self.reward), self.thinking
        return self


def task_of(
    row: dict[str, Any],
    position: int,
    origin: dict[str, Any],
    seconds: float,
    config: GridplanTaskConfig,
) -> GridplanTask:
    names = {"idx": position, "id": row["id"], "name": row["id"], "prompt": sent_prompt(row)}
    fields = {**names, **task_columns(row), **origin, "timeout": vf.TaskTimeout(agent=seconds)}
    return GridplanTask(GridplanData.model_validate(fields), config)


class GridplanTasksetConfig(GradingConfig):
    id: vf.ID = "gridplan"
    subset: str = "route"
    """`ladder`, `play`, `route`, `route-large`, `geo`, `carcassonne`, or a dataset's own."""
    split: str = DEV
    """`train`, `dev`, or another split of the subset."""
    dataset: str | None = None
    """A folder, or OWNER/NAME[@REVISION] on the Hub (None = the packaged release)."""
    tiers: list[str] | None = None
    """Take only these tiers (None = all)."""
    difficulty: list[int] | None = None
    """Take only the difficulties, or levels, from the first to the second (None = all)."""
    n_samples: int | None = Field(None, ge=1)
    """Take a sample of this many tasks (None = the whole split, in order)."""
    seed: int = 42
    """Fixes the sample."""
    digest: str | None = None
    """The split's digest; other rows are refused (None = that of the rows found now)."""

    def selection(self) -> Selection:
        return select(
            self.subset,
            self.split,
            self.dataset,
            self.n_samples,
            self.seed,
            self.tiers,
            self.difficulty,
            self.reward,
            self.thinking,
        )

    @model_validator(mode="after")
    def _pin_dataset(self) -> Self:
        """Workers and `--resume` get a dump of this config, which must name the very same rows."""
        if self.digest is None:
            selection = self.selection()
            self.dataset, self.digest = selection.source.name, selection.digest
            # Left unset, it does not follow a shared config into a member with another split.
            self.model_fields_set.discard("digest")
        return self


class GridplanTaskset(vf.Taskset[GridplanTask, GridplanTasksetConfig]):
    """Reads rows only as tasks are taken, so a few tasks of a huge split cost little."""

    def load(self) -> Iterator[GridplanTask]:
        selection = self.config.selection()
        if selection.digest != self.config.digest:
            raise DatasetError(
                f"the config asks for digest {self.config.digest}, but found {selection}; "
                "start a new run with the taskset's digest set to None, or restore the dataset"
            )
        _log.info("gridplan: %s", selection)
        origin = selection.origin() | view_record(selection.source.view)
        for position, row in enumerate(selection.rows()):
            yield task_of(row, position, origin, selection.seconds, self.config.task)
