"""A run's files in the forms that verifiers writes, so that `vf-replay` reads them."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import time
from typing import Any
from uuid import uuid4

from gridplan import Grade
from gridplan._adapters import info_of, metrics_of, task_columns, view_record
from gridplan._data import Selection, without_pictures
from gridplan._grading import OVERFLOW_STOP, reward_of
from gridplan_cli._evaluation.plan import Plan
from gridplan_cli._reporting.read import Completion, Failure, rollouts_by_line

TRACES = "traces.jsonl"

Record = dict[str, Any]
Key = tuple[str, str]
"""A task's subset and id."""


@dataclass
class Trace:
    """One rollout, as it unfolds."""

    selection: Selection
    position: int
    row: Record
    nodes: list[Record] = field(default_factory=list)
    calls: list[Record] = field(default_factory=list)
    began: float = field(default_factory=time)

    def heard(self, messages: Sequence[Record], sampled: bool = False) -> None:
        """Pictures are left out, since the task and the replies give them again."""
        for message in map(without_pictures, messages):
            parent = {"parent": len(self.nodes) - 1} if self.nodes else {}
            self.nodes.append({**parent, "message": message, "sampled": sampled})

    def said(self, completion: Completion) -> None:
        self.heard([completion.message()], sampled=True)
        usage = {f"{k}_tokens": v for k, v in completion.tokens._asdict().items() if v is not None}
        reason = "length" if completion.truncated else "stop"
        call = {"node": len(self.nodes) - 1, "finish_reason": reason}
        # verifiers takes only a usage with both counts, so a partial one goes beside it.
        whole = {"prompt_tokens", "completion_tokens"} <= usage.keys()
        self.calls.append(call | {"usage" if whole else "partial_usage": usage})

    def graded(self, plan: Plan, result: Grade) -> bytes:
        reward = self.selection.reward
        return self._line(
            plan,
            ok=True,
            stop_condition=OVERFLOW_STOP if result.verdict == "overflow" else "agent_completed",
            rewards={reward: {"score": reward_of(result, reward), "weight": 1.0}},
            metrics=metrics_of(result),
            info=info_of(result, self.selection.thinking),
        )

    def failed(self, plan: Plan, name: str, message: str, status: int | None = None) -> bytes:
        error = {"type": name, "message": message, "status_code": status}
        return self._line(plan, ok=False, stop_condition="error", errors=[error], rewards={})

    def _line(self, plan: Plan, **ending: Any) -> bytes:
        row = self.row
        names = {"idx": self.position, "name": row["id"], "prompt": row["prompt"]}
        data = {**names, **task_columns(row), **self.selection.origin(), **view_record(plan.view)}
        task = {"type": "GridplanTask", "data": data, "key": row["id"]}
        trace = {
            "version": 1,
            "id": uuid4().hex,
            "task": task,
            "agent": {"config": {"model": plan.model, "sampling": plan.sampling}},
            "nodes": self.nodes,
            "calls": self.calls,
            "is_completed": True,
            "timing": {"start": self.began, "agent": {"start": self.began, "end": time()}},
            **ending,
        }
        head = {"id": trace["id"], "env": {"id": "gridplan"}, "task": task, "ok": ending["ok"]}
        text = json.dumps({**head, "traces": [trace]}, separators=(",", ":"), ensure_ascii=False)
        # verifiers' reader refuses half of a surrogate pair, even when it is escaped.
        return text.encode(errors="replace") + b"\n"


def write_config(plan: Plan, out: Path) -> None:
    """A trace holds its whole task, so the first subset's config serves to replay them all."""
    first, server = plan.selections[0], plan.server
    config = {
        "env": {"taskset": {"id": "gridplan", **first.settings()}},
        "model": plan.model,
        **(
            {"client": {"base_url": server.url, "api_key_var": server.key_variable}}
            if server
            else {}
        ),
        "sampling": plan.sampling,
        "select": {"limit": plan.tasks(first)},
        "num_rollouts": plan.rollouts,
        "max_concurrent": plan.concurrency,
        "push": False,
    }
    (folder := out / "configs" / "resolved").mkdir(parents=True, exist_ok=True)
    (folder / "eval.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


def keep_replies(file: Path) -> tuple[Counter[Key], set[Key]]:
    """Drops failed and torn lines. Gives each task's count of replies, and which tasks failed."""
    replies, failed, draft = Counter[Key](), set[Key](), file.with_suffix(".new")
    if not file.exists():
        return replies, failed
    with draft.open("wb") as kept:
        for line, rollouts in rollouts_by_line(file):
            for rollout in rollouts[:1]:
                key = rollout.data.subset, rollout.row["id"]
                if isinstance(rollout.reply, Failure):
                    failed.add(key)
                else:
                    replies[key] += 1
                    kept.write(line.rstrip() + b"\n")
        kept.flush()
        os.fsync(kept.fileno())
    os.replace(draft, file)
    return replies, failed
