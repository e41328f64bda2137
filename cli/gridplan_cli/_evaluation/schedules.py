"""Which rollouts a run makes: those of a list of tasks, or those that find the model's level."""

import asyncio
import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gridplan._data.paths import replacing
from gridplan._data.selection import Selection
from gridplan._data.views import TEXT
from gridplan_builder._tasks.views import present
from gridplan_cli._reporting.measure.crossing import level_range
from gridplan_cli._reporting.read.runs import TASKS_FILE, listed_tasks
from gridplan_cli._reporting.wording import level_parts
from .budget import Budget
from .config import EvalConfig, Settings
from .fresh import FreshTasks
from .steering import Cell, Steering, Ticket
from .traces import Earlier, Key, Trace

MAX_TASKS = 20_000
MAX_REPEATS = 100
"""A level has run out once so many draws in a row repeat its earlier tasks."""


class Job(NamedTuple):
    trace: Trace
    number: int = 0
    """Among its task's rollouts."""
    ticket: Ticket | None = None


class Schedule(Protocol):
    total: int | None
    stopped: str | None
    """Why the last call of `next_job` gave none, if it was for a limit."""

    async def next_job(self) -> Job | None:
        """`None` if nothing may start before another rollout has ended."""

    def finish(self, job: Job, success: bool) -> None: ...
    def status(self) -> str: ...


def _entry(subset: str, row: dict[str, Any], **more: int) -> dict[str, Any]:
    """A line of the list of tasks, from which a report knows what an unfinished run lacks."""
    return {"subset": subset, **{k: row[k] for k in ("id", "kind", "tier", "difficulty")}, **more}


def _write_list(out: Path, entries: Iterable[dict[str, Any]]) -> None:
    with replacing(out / TASKS_FILE) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(each) + "\n" for each in entries)


class Fixed:
    def __init__(
        self,
        config: EvalConfig,
        out: Path,
        saved: Settings | None,
        earlier: Earlier,
        budget: Budget,
    ) -> None:
        """The folder's earlier tasks stay on its list, so that a run can be extended."""
        self._config, self._budget = config, budget
        listed = {(it["subset"], it["id"]): it for it in listed_tasks(out, saved or {})}
        self.total: int | None = earlier.replies.total()
        for selection in config.selections:
            for row in config.viewed[selection.subset].rows():
                key = selection.subset, row["id"]
                rollouts = max(config.rollouts, listed.get(key, {}).get("rollouts", 0))
                listed[key] = _entry(selection.subset, row, rollouts=rollouts)
                self.total += max(config.rollouts - earlier.replies[key], 0)
        _write_list(out, listed.values())
        self._jobs = self._pending(earlier.replies, earlier.failed)
        self._next: Job | None = None
        self.stopped: str | None = None

    def _pending(self, replies: Counter[Key], failed: set[Key]) -> Iterator[Job]:
        """Tasks that failed before come last, so that they cannot end every attempt early."""
        config = self._config
        for failed_before in (False, True) if failed else (False,):
            for selection in config.selections:
                viewed = config.viewed[selection.subset]
                for position, row in enumerate(viewed.rows()):
                    key = selection.subset, row["id"]
                    if (key in failed) == failed_before and replies[key] < config.rollouts:
                        shown = viewed.shown(row)
                        for number in range(replies[key], config.rollouts):
                            yield Job(Trace(selection, position, shown), number)

    async def next_job(self) -> Job | None:
        job = self._next or next(self._jobs, None)
        if job and not self._budget.allows(job.trace.cell):
            self._next, self.stopped = job, "budget"
            return None
        self._next = self.stopped = None
        return job

    def finish(self, job: Job, success: bool) -> None:
        pass

    def status(self) -> str:
        return f"{self._budget.spent:,} tokens" if self._config.server else ""


class Adaptive:
    total: int | None = None

    def __init__(
        self, config: EvalConfig, tasks: FreshTasks, out: Path, earlier: Earlier, budget: Budget
    ) -> None:
        """It replays the folder's list of tasks, and first makes the rollouts that those lack."""
        self._config, self._tasks, self._budget, self._file = (
            config,
            tasks,
            budget,
            out / TASKS_FILE,
        )
        self._selection: Selection = config.selections[0]
        levels = {tier: sorted(own) for tier, own in tasks.levels.items()}
        self._steering = Steering(levels, config.precision)
        self._drawn, self._seen = Counter[Cell](), set[str]()
        self._owed: list[tuple[Ticket, int]] = []
        self.stopped: str | None = None
        listed = list(listed_tasks(out, {}))
        for each in listed:
            cell, key = (each["tier"], each["difficulty"]), (each["subset"], each["id"])
            self._drawn[cell] = each["index"] + 1
            self._seen.add(each["id"])
            if cell[1] not in levels.get(cell[0], ()):
                continue
            ticket = self._steering.start(cell)
            if earlier.replies[key]:
                self._steering.finish(ticket, key in earlier.solved)
            else:
                self._owed.append((ticket, each["index"]))
        # A last line that was cut off would spoil the next one.
        _write_list(out, listed)

    async def next_job(self) -> Job | None:
        steering = self._steering
        cell = self._owed[0][0].cell if self._owed else steering.next_cell()
        if cell is None:
            self.stopped = (steering.estimate or {}).get("beyond") or "precision"
        elif not self._budget.allows(cell):
            self.stopped = "budget"
        elif self._owed:
            ticket, index = self._owed.pop(0)
            return self._job(await asyncio.to_thread(self._tasks.row, *cell, index), ticket)
        elif len(self._seen) >= (self._config.limit or MAX_TASKS):
            self.stopped = "limit"
        elif row := await asyncio.to_thread(self._new_row, cell):
            entry = _entry(self._selection.subset, row, rollouts=1, index=self._drawn[cell] - 1)
            with self._file.open("a", encoding="utf-8") as file:
                print(json.dumps(entry), file=file)
            return self._job(row, steering.start(cell))
        else:
            self.stopped = "exhausted"
        return None

    def _new_row(self, cell: Cell) -> dict[str, Any] | None:
        for _ in range(MAX_REPEATS):
            row = self._tasks.row(*cell, self._drawn[cell])
            self._drawn[cell] += 1
            if row["id"] not in self._seen:
                self._seen.add(row["id"])
                return row
        return None

    def _job(self, row: dict[str, Any], ticket: Ticket) -> Job:
        shown = row if self._config.view == TEXT else present(row, self._config.view)
        return Job(Trace(self._selection, len(self._seen) - 1, shown), ticket=ticket)

    def finish(self, job: Job, success: bool) -> None:
        """A rollout without a grade steers as a failure, or timeouts would never stop the climb."""
        assert job.ticket
        self._steering.finish(job.ticket, success)

    def status(self) -> str:
        estimate, spent = self._steering.estimate, self._budget.spent
        words = f"{spent:,} tokens"
        if (needed := self._steering.tasks_expected) < math.inf:
            forecast = spent + max(needed - self._budget.rollouts, 0) * self._budget.lately
            words += (
                f" of about {float(f'{min(forecast, self._budget.most or math.inf):.2g}'):,.0f}"
            )
        if estimate is None:
            return words
        ends = level_range(estimate, estimate)
        return "level {} ({} to {}), {}".format(*level_parts(estimate | {"range": ends}), words)
