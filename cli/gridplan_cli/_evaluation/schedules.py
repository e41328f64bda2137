"""Which rollouts a run makes: those of a list of tasks, or those that find the model's level."""

import asyncio
import json
import math
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from gridplan._data.paths import replacing
from gridplan._data.views import TEXT
from gridplan_builder._tasks.views import present
from gridplan_cli._reporting.measure.crossing import level_range
from gridplan_cli._reporting.read.runs import TASKS_FILE, listed_tasks
from gridplan_cli._reporting.wording import level_parts
from .budget import Budget
from .config import EvalConfig
from .fresh import FreshTasks
from .steering import Cell, Steering, Ticket
from .traces import Earlier, Trace

MAX_TASKS = 20_000
MAX_REPEATS = 100
"""A level has run out once so many draws in a row repeat its earlier tasks."""


Jobs = AsyncIterator[Trace | str]
"""Rollouts to start. A name in place of one is a limit, which may lift as other rollouts end."""


def _entry(subset: str, row: dict[str, Any], **more: int) -> dict[str, Any]:
    """A line of the list of tasks, from which a report knows what an unfinished run lacks."""
    return {"subset": subset, **{k: row[k] for k in ("id", "kind", "tier", "difficulty")}, **more}


def _write_list(out: Path, entries: Iterable[dict[str, Any]]) -> None:
    with replacing(out / TASKS_FILE) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(each) + "\n" for each in entries)


class Fixed:
    def __init__(self, config: EvalConfig, out: Path, earlier: Earlier, budget: Budget) -> None:
        """The folder's earlier tasks stay on its list, so that a run can be extended."""
        self._config, self._earlier, self._budget = config, earlier, budget
        listed = {(it["subset"], it["id"]): it for it in listed_tasks(out, config.saved)}
        self.total = earlier.replies.total()
        for part in config.parts:
            for row in part.rows():
                key = part.selection.subset, row["id"]
                rollouts = max(config.rollouts, listed.get(key, {}).get("rollouts", 0))
                listed[key] = _entry(part.selection.subset, row, rollouts=rollouts)
                self.total += max(config.rollouts - earlier.replies[key], 0)
        _write_list(out, listed.values())

    async def jobs(self) -> Jobs:
        """Tasks that failed before come last, so that they cannot end every attempt early."""
        retries = self._pending(failed_before=True) if self._earlier.failed else ()
        for trace in chain(self._pending(failed_before=False), retries):
            while not self._budget.allows(trace.cell):
                yield "budget"
            yield trace

    def _pending(self, failed_before: bool) -> Iterator[Trace]:
        config, earlier = self._config, self._earlier
        for part in config.parts:
            for position, row in enumerate(part.rows()):
                key = part.selection.subset, row["id"]
                numbers = range(earlier.replies[key], config.rollouts)
                if numbers and (key in earlier.failed) == failed_before:
                    shown = part.shown(row)
                    yield from (Trace(config, part.selection, position, shown, n) for n in numbers)

    def finish(self, trace: Trace) -> None:
        pass

    def status(self) -> str:
        return f"{self._budget.spent:,} tokens" if self._config.server else ""


class Adaptive:
    total = None

    def __init__(
        self, config: EvalConfig, tasks: FreshTasks, out: Path, earlier: Earlier, budget: Budget
    ) -> None:
        """It replays the folder's list of tasks, and first makes the rollouts that those lack."""
        self._config, self._tasks, self._budget = config, tasks, budget
        self._file = out / TASKS_FILE
        [self._selection] = config.selections
        levels = {tier: sorted(own) for tier, own in tasks.levels.items()}
        self._steering = Steering(levels, config.precision)
        self._drawn, self._seen = Counter[Cell](), set[str]()
        self._owed: list[tuple[Ticket, int]] = []
        self._running: dict[str, Ticket] = {}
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

    async def jobs(self) -> Jobs:
        for ticket, index in self._owed:
            while not self._budget.allows(ticket.cell):
                yield "budget"
            yield self._trace(await asyncio.to_thread(self._tasks.row, *ticket.cell, index), ticket)
        while True:
            cell = self._steering.next_cell()
            if cell is None:
                yield (self._steering.estimate or {}).get("beyond") or "precision"
            elif not self._budget.allows(cell):
                yield "budget"
            elif len(self._seen) >= (self._config.limit or MAX_TASKS):
                yield "limit"
            elif row := await asyncio.to_thread(self._new_row, cell):
                entry = _entry(self._selection.subset, row, rollouts=1, index=self._drawn[cell] - 1)
                with self._file.open("a", encoding="utf-8") as file:
                    print(json.dumps(entry), file=file)
                yield self._trace(row, self._steering.start(cell))
            else:
                yield "exhausted"

    def _new_row(self, cell: Cell) -> dict[str, Any] | None:
        for _ in range(MAX_REPEATS):
            row = self._tasks.row(*cell, self._drawn[cell])
            self._drawn[cell] += 1
            if row["id"] not in self._seen:
                self._seen.add(row["id"])
                return row
        return None

    def _trace(self, row: dict[str, Any], ticket: Ticket) -> Trace:
        self._running[row["id"]] = ticket
        shown = row if self._config.view == TEXT else present(row, self._config.view)
        return Trace(self._config, self._selection, len(self._seen) - 1, shown)

    def finish(self, trace: Trace) -> None:
        """A rollout without a grade steers as a failure, or timeouts would never stop the climb."""
        self._steering.finish(self._running.pop(trace.row["id"]), trace.success)

    def status(self) -> str:
        estimate, spent = self._steering.estimate, self._budget.spent
        words = f"{spent:,} tokens"
        if (needed := self._steering.tasks_expected) < math.inf:
            forecast = spent + max(needed - self._budget.rollouts, 0) * self._budget.lately
            rounded = float(f"{min(forecast, self._budget.most or math.inf):.2g}")
            words += f" of about {rounded:,.0f}"
        if estimate is None:
            return words
        ends = level_range(estimate, estimate)
        return "level {} ({} to {}), {}".format(*level_parts(estimate | {"range": ends}), words)
