"""A run's files in the forms that verifiers writes, so that `vf-replay` reads them."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import time
from typing import Any, NamedTuple
from uuid import uuid4

from gridplan._adapters.records import (
    info_of,
    metrics_of,
    stop_condition_of,
    task_columns,
    view_record,
)
from gridplan._data.paths import replacing
from gridplan._data.selection import Selection
from gridplan._data.views import without_pictures
from gridplan._grading.grading import reward_of, tools_of
from gridplan._grading.outcomes import GRADED_OUTCOMES, Failure, outcome_of
from gridplan._grading.responses import ModelTurn, ServerError
from gridplan_cli._reporting.read.runs import rollouts_by_line
from .budget import Budget, tokens_of
from .config import EvalConfig
from .endpoint import MAX_RECORDED_CHARACTERS
from .folder import write_json
from .steering import Cell

TRACES = "traces.jsonl"

Record = dict[str, Any]
Key = tuple[str, str]
"""A task's subset and id."""


@dataclass
class Trace:
    """The record of one rollout."""

    config: EvalConfig
    selection: Selection
    position: int
    row: Record
    number: int = 0
    """Among its task's rollouts."""
    nodes: list[Record] = field(default_factory=list)
    calls: list[Record] = field(default_factory=list)
    began: float = field(default_factory=time)
    tokens: int = 0
    success: bool = False

    @property
    def cell(self) -> Cell:
        return self.row["tier"], self.row["difficulty"]

    def add_messages(self, messages: Sequence[Record], sampled: bool = False) -> None:
        """Pictures are left out, since the task and the replies give them again."""
        for message in map(without_pictures, messages):
            parent = {"parent": len(self.nodes) - 1} if self.nodes else {}
            self.nodes.append({**parent, "message": message, "sampled": sampled})

    def add_turn(self, turn: ModelTurn) -> None:
        self.add_messages([turn.message()], sampled=True)
        self.tokens += tokens_of([turn])
        usage = {f"{k}_tokens": v for k, v in turn.tokens._asdict().items() if v is not None}
        # verifiers takes only three finish reasons, so any other goes beside one of them.
        reason = {"truncated": "length", "tool_call": "tool_calls"}.get(turn.finish, "stop")
        call: Record = {"node": len(self.nodes) - 1, "finish_reason": reason}
        if turn.finish_reason not in ("", reason):
            call["server_finish_reason"] = turn.finish_reason
        # verifiers takes only a usage with both counts, so a partial one goes beside it.
        whole = {"prompt_tokens", "completion_tokens"} <= usage.keys()
        self.calls.append(call | {"usage" if whole else "partial_usage": usage})

    def graded(self, turns: list[ModelTurn], failure: Failure | None) -> bytes:
        reward, thinking = self.selection.reward, self.selection.thinking
        outcome, result, _ = outcome_of(self.row, turns, failure, thinking=thinking)
        assert result is not None
        self.success = result.success
        ending = {"failure": failure._asdict()} if failure else {}
        return self._line(
            ok=True,
            stop_condition=stop_condition_of(failure) if failure else "agent_completed",
            rewards={reward: {"score": reward_of(result, reward), "weight": 1.0}},
            metrics=metrics_of(result),
            info=info_of(outcome, result, thinking) | ending,
        )

    def failed(self, error: ServerError | TimeoutError) -> bytes:
        cause: Record = {"type": "TimeoutError", "message": "no reply in time", "status_code": None}
        if isinstance(error, ServerError):
            message = str(error)[:MAX_RECORDED_CHARACTERS]
            cause = {"type": "ProviderError", "message": message, "status_code": error.status}
        return self._line(ok=False, stop_condition="error", errors=[cause], rewards={})

    def _line(self, **ending: Any) -> bytes:
        config, row = self.config, self.row
        names = {"idx": self.position, "name": row["id"], "prompt": row["prompt"]}
        data = names | task_columns(row) | config.origin(self.selection) | view_record(config.view)
        task = {"type": "GridplanTask", "data": data, "key": row["id"]}
        trace = {
            "version": 1,
            "id": uuid4().hex,
            "task": task,
            "agent": {"config": {"model": config.model, "sampling": config.sampling}},
            "nodes": self.nodes,
            "calls": self.calls,
            "is_completed": True,
            "timing": {"start": self.began, "agent": {"start": self.began, "end": time()}},
            **ending,
        }
        if tools := tools_of(row):
            trace["tools"] = [each["function"] for each in tools.definitions()]
        head = {"id": trace["id"], "env": {"id": "gridplan"}, "task": task, "ok": ending["ok"]}
        text = json.dumps({**head, "traces": [trace]}, separators=(",", ":"), ensure_ascii=False)
        # verifiers' reader refuses half of a surrogate pair, even when it is escaped.
        return text.encode(errors="replace") + b"\n"


def write_config(config: EvalConfig, out: Path) -> None:
    """A trace holds its whole task, so the first subset's config serves to replay them all."""
    first, server = config.parts[0], config.server
    resolved: Record = {
        "env": {"taskset": {"id": "gridplan", **first.selection.settings()}},
        "model": config.model,
        "sampling": config.sampling,
        "select": {"limit": config.tasks(first)},
        "num_rollouts": config.rollouts,
        "max_concurrent": config.concurrency,
        "push": False,
    }
    if server:
        resolved["client"] = {"base_url": server.url, "api_key_var": server.key_variable}
    write_json(out / "configs" / "resolved" / "eval.json", resolved)


class Earlier(NamedTuple):
    replies: Counter[Key]
    solved: set[Key]
    failed: set[Key]
    """The tasks with a rollout that has no reply."""


def keep_replies(file: Path, budget: Budget) -> Earlier:
    """Drops failed and incomplete lines. The tokens of the others count against the budget."""
    earlier = Earlier(Counter(), set(), set())
    if not file.exists():
        return earlier
    with replacing(file) as draft, draft.open("wb") as kept:
        for line, rollouts in rollouts_by_line(file):
            for rollout in rollouts[:1]:
                key = rollout.data.subset, rollout.row["id"]
                if rollout.failure and rollout.failure.outcome not in GRADED_OUTCOMES:
                    earlier.failed.add(key)
                    continue
                earlier.replies[key] += 1
                if rollout.recorded_success:
                    earlier.solved.add(key)
                budget.start(cell := (rollout.row["tier"], rollout.row["difficulty"]))
                budget.finish(cell, tokens_of(rollout.turns))
                kept.write(line.rstrip() + b"\n")
        kept.flush()
        os.fsync(kept.fileno())
    return earlier
