"""The environment of `verifiers.load_environment`, which verifiers 0.3.1 still has."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import verifiers

from gridplan._data.selection import Selection
from gridplan._data.splits import TRAIN
from gridplan._data.tasks import MAX_ROWS_IN_MEMORY, as_dataset
from gridplan._data.views import IMAGES, sent_prompt
from gridplan._errors import DatasetError
from gridplan._grading.grading import refuse_turns, reward_of
from gridplan._grading.outcomes import Failure, outcome_of
from gridplan._grading.responses import read_turn
from gridplan._grading.rules import Grade
from ..records import error_failure, metrics_of, task_columns, view_record

State = dict[str, Any]

# Types are checked against a verifiers that has none of these names.
vf: Any = verifiers
_log = logging.getLogger("verifiers.gridplan")


class GradingRubric(vf.Rubric):  # type: ignore[misc]
    """verifiers turns a reward function's exception into 0, so the metrics are graded outside."""

    def __init__(self, name: str) -> None:
        def reward(state: State) -> float:
            result = _grade(state)
            return reward_of(result, name) if result else 0.0

        reward.__name__ = name
        super().__init__(funcs=[reward])
        self.name = name

    async def score_rollout(self, state: State) -> None:
        await super().score_rollout(state)
        self._measure(state)

    async def score_group(self, states: list[State]) -> None:
        await super().score_group(states)
        for state in states:
            self._measure(state)

    def _measure(self, state: State) -> None:
        """A reward must be a number here, but a failed rollout can stay out of the metrics."""
        if result := _grade(state):
            state["metrics"].update(metrics_of(result))
        else:
            del state["metrics"][self.name]


class ClassicEnv(vf.SingleTurnEnv):  # type: ignore[misc]
    """Trains on the subset's `train` split, if it has one, and evaluates on the chosen split."""

    def __init__(self, selection: Selection) -> None:
        try:
            train = replace(selection, split=TRAIN).checked()
        except DatasetError:  # There is no such split, or it has none of the chosen tasks.
            train = None
        super().__init__(
            dataset=_dataset_or_loader(train) if train else None,
            eval_dataset=_dataset_or_loader(selection),
            timeout_seconds=selection.seconds,
            env_id="gridplan",
            # Workers load the environment from these, which name a commit in place of a branch.
            env_args={k: v for k, v in selection.settings().items() if k != "digest"},
        )
        # The group of rubrics that verifiers sets up would fill missing metrics with zeros.
        self.rubric = GradingRubric(selection.reward)

    def mark_timed_out(self, state: State) -> None:
        super().mark_timed_out(state)
        state["error"] = vf.ModelError(f"no reply within {self.timeout_seconds:g} s")


def _dataset_or_loader(selection: Selection) -> Any:
    """Evaluating should not wait for a huge train split."""
    if (selection.n_samples or selection.size) > MAX_ROWS_IN_MEMORY:
        return partial(_dataset, selection)
    return _dataset(selection)


def _dataset(selection: Selection) -> Any:
    """The rows with an `info` column, which is what verifiers keeps of a task in its results."""
    _log.info("gridplan: %s", selection)
    origin = selection.origin() | ({"thinking": True} if selection.thinking else {})
    origin |= view_record(selection.source.view)

    def with_info(batch: Any) -> Any:
        for kind in batch["kind"].unique().to_pylist():
            task = {"kind": kind, **origin}
            refuse_turns(task, "the classic environment", "use the v1 taskset gridplan")
        infos = [{**task_columns(row), **origin} for row in batch.to_pylist()]
        if IMAGES in batch.column_names:
            prompts = pa.array([sent_prompt(row) for row in batch.to_pylist()])
            batch = batch.drop_columns(["prompt", IMAGES]).append_column("prompt", prompts)
        return batch.append_column("info", pa.array(infos))

    return as_dataset(selection).with_format("arrow").map(with_info, batched=True).with_format(None)


def _grade(state: State) -> Grade | None:
    turn = read_turn([dict(message) for message in state.get("completion") or []])
    turn.finish_reason = "length" if state.get("is_truncated") else ""
    failure = Failure("overflow") if state.get("prompt_too_long") else None
    if error := state.get("error"):
        failure = error_failure(type(error).__name__, f"{error} {error.__cause__ or ''}")
    row = {**state["info"], "id": state["info"]["task_id"]}
    return outcome_of(row, [turn], failure, thinking=bool(state["info"].get("thinking"))).grade
