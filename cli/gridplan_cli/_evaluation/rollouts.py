"""Playing what a run still lacks, several rollouts at a time."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from typing import Any, Protocol

from tqdm import tqdm

from gridplan._data.garbage import fewer_collections
from gridplan._data.views import pictured, sent_prompt
from gridplan._grading.completions import ServerError
from gridplan._grading.grading import Row
from gridplan._grading.outcomes import GRADED_OUTCOMES, Failure, early_end, failure_of
from gridplan._grading.responses import ModelTurn
from gridplan_builder._tasks.views import ViewedEpisode
from gridplan_cli._evaluation.baseline import Baseline
from gridplan_cli._evaluation.endpoint import Endpoint
from gridplan_cli._evaluation.folder import new_log
from gridplan_cli._evaluation.plan import Plan
from gridplan_cli._evaluation.progress import Halt, Progress
from gridplan_cli._evaluation.traces import (
    TRACES,
    Key,
    Trace,
    keep_replies,
    write_config,
    write_tasks,
)
from gridplan_cli._terminal import printable

MAX_RECORDED_CHARACTERS = 2000


class Player(Protocol):
    async def reply(self, row: Row, number: int, messages: Sequence[Any]) -> ModelTurn:
        """The next turn of a task's rollout with this number."""


async def check_server(endpoint: Endpoint) -> None:
    from gridplan_cli._evaluation.client import Client

    async with aclosing(Client(endpoint)) as client:
        await client.check()


async def run_rollouts(plan: Plan, out: Path) -> Progress:
    """Gives up early on a server that fails every call."""
    write_config(plan, out)
    write_tasks(plan, out)
    replies, failed = keep_replies(out / TRACES)
    progress, lacking = Progress(done=replies.total()), _lacking(plan, replies, failed)

    async def work(player: Player) -> None:
        while await progress.may_start() and (job := next(lacking, None)):
            progress.started()
            fault: ServerError | TimeoutError | None = None
            try:
                async with asyncio.timeout(plan.timeout if plan.server else None):
                    line = job[0].graded(plan, await _play(plan, player, *job))
            except TimeoutError as error:
                fault, line = error, job[0].failed(plan, "TimeoutError", "no reply in time")
            except ServerError as error:
                fault, line = (
                    error,
                    job[0].failed(plan, "ProviderError", _recorded(plan, error), error.status),
                )
            file.write(line)
            file.flush()
            progress.ended(fault)
            if fault:
                bar.set_postfix_str(
                    f"{progress.errors + progress.timeouts:,} without a reply", False
                )
            bar.update()

    with (
        new_log(out) as (attempt, log),
        (out / TRACES).open("ab") as file,
        tqdm(
            total=plan.total, initial=progress.done, unit=" rollouts", leave=False, delay=0.5
        ) as bar,
        fewer_collections(),
    ):

        def note(fault: str) -> None:
            print(time.strftime("%Y-%m-%d %H:%M:%S"), printable(_recorded(plan, fault)), file=log)

        async with _player(plan, attempt, note) as player:
            count = plan.concurrency if plan.server else 1
            workers = [asyncio.create_task(work(player)) for _ in range(count)]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
                await asyncio.wait(workers)
    return progress


def _recorded(plan: Plan, error: object) -> str:
    text = plan.server.without_key(str(error)) if plan.server else str(error)
    return text[:MAX_RECORDED_CHARACTERS]


async def _play(plan: Plan, player: Player, trace: Trace, number: int) -> Failure | None:
    """Gives what ended the rollout early, if the model must answer for it. Else it raises."""
    episode = ViewedEpisode(trace.row, plan.view, thinking=trace.selection.thinking)
    messages = [*plan.prefaces[trace.selection.subset].messages(trace.row), *sent_prompt(trace.row)]
    while not episode.done:
        trace.heard(messages[len(trace.nodes) :])
        try:
            turn = await player.reply(trace.row, number, messages)
        except ServerError as error:
            failure = failure_of(error.status, _recorded(plan, error))
            if failure.outcome in GRADED_OUTCOMES and not isinstance(error, Halt):
                return failure
            raise
        trace.said(turn)
        if ending := early_end(trace.row, trace.turns):
            return ending
        if seen := episode.observe(turn):
            # Thinking in a field of its own is not sent back: some servers refuse it.
            messages.append({"role": "assistant", "content": episode.messages[-2]["content"]})
            messages.append(pictured({"role": "user", "content": seen.text}, seen.images))
    return None


def _lacking(plan: Plan, replies: Counter[Key], failed: set[Key]) -> Iterator[tuple[Trace, int]]:
    """Tasks that failed before come last, so that they cannot end every attempt early."""
    for again in (False, True) if failed else (False,):
        for selection in plan.selections:
            viewed = plan.viewed[selection.subset]
            for position, row in enumerate(viewed.rows()):
                if ((key := (selection.subset, row["id"])) in failed) == again:
                    shown = viewed.shown(row) if replies[key] < plan.rollouts else row
                    for number in range(replies[key], plan.rollouts):
                        yield Trace(selection, position, shown), number


@asynccontextmanager
async def _player(plan: Plan, attempt: str, log: Callable[[str], None]) -> AsyncIterator[Player]:
    if isinstance(plan.player, str):
        yield Baseline(plan.player, attempt)
        return
    # The SDK takes a second to load, which a baseline need not wait for.
    from gridplan_cli._evaluation.client import Client
    from gridplan_cli._evaluation.server import Server

    async with aclosing(Client(plan.player)) as client:
        yield Server(client, plan, log)
