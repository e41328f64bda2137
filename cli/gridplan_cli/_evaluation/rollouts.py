"""Running the rollouts that a run does not have yet, several at once, and counting them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import BinaryIO

from gridplan._data.garbage import fewer_collections
from gridplan._data.views import Message
from gridplan._driver.episodes import Episode, play_episode
from gridplan._grading.games import submissions_in
from gridplan._grading.grading import has_turns, tagged
from gridplan._grading.outcomes import GRADED_OUTCOMES, Failure, failure_of
from gridplan._grading.responses import ModelTurn, ServerError
from gridplan_builder._tasks.baselines import POLICIES
from gridplan_builder._tasks.worked import lookup_turns
from gridplan_cli._terminal import progress_bar
from .budget import Budget
from .config import EvalConfig
from .endpoint import MAX_RECORDED_CHARACTERS, REQUEST_ERRORS, Endpoint, Halt
from .folder import new_log
from .schedules import Adaptive, Fixed
from .traces import TRACES, Trace, keep_replies, write_config

MAX_ERRORS_IN_A_ROW = 16

Player = Callable[[Trace, Sequence[Message]], Awaitable[ModelTurn]]
"""Gives a rollout's next turn, from the chat so far."""
NoReply = ServerError | TimeoutError


class Baseline:
    def __init__(self, name: str, attempt: str) -> None:
        """`attempt` seeds the policy, so that a resumed run does not repeat its earlier guesses."""
        self._policy, self._attempt = POLICIES[name], attempt
        self._script: Iterator[ModelTurn] = iter(())
        """What is left of the episode in progress. A baseline plays one at a time."""

    async def reply(self, trace: Trace, messages: Sequence[Message]) -> ModelTurn:
        # A policy never waits, so this is the loop's only chance to notice Ctrl-C in an episode.
        await asyncio.sleep(0)
        if not trace.calls:
            row = trace.row
            answer = self._policy(row, Random(f"{row['id']} {self._attempt} {trace.number}"))
            replies = map(tagged, submissions_in(answer) if has_turns(row["kind"]) else [answer])
            self._script = iter([*lookup_turns(row), *map(ModelTurn, replies)])
        return next(self._script, ModelTurn(tagged("")))


@dataclass
class RunProgress:
    total: int | None
    done: int
    replies: int = 0
    errors: int = 0
    timeouts: int = 0
    errors_in_a_row: int = 0
    error: ServerError | None = None
    """The first that halted the run, or else the latest."""
    stopped: str | None = None
    """The limit that ended the run, if one did."""

    @property
    def halted(self) -> bool:
        return isinstance(self.error, Halt)

    def count(self, error: NoReply | None) -> None:
        self.done += 1
        if error is None:
            self.replies += 1
            self.errors_in_a_row = 0
        elif isinstance(error, TimeoutError):
            self.timeouts += 1
        else:
            self.errors += 1
            if not self.halted:
                self.error = error
            # Once the server has replied at all, such an error is about this request alone.
            if not (self.replies and (error.permanent or error.status in REQUEST_ERRORS)):
                self.errors_in_a_row += 1


async def check_server(endpoint: Endpoint) -> None:
    from .client import Client

    async with aclosing(Client(endpoint)) as client:
        await client.check()


async def run_rollouts(config: EvalConfig, out: Path) -> RunProgress:
    """Gives up early on a server that fails every call."""
    write_config(config, out)
    budget = Budget(config.token_budget)
    earlier = keep_replies(out / TRACES, budget)
    schedule = (
        Adaptive(config, config.fresh, out, earlier, budget)
        if config.fresh
        else Fixed(config, out, earlier, budget)
    )
    progress = RunProgress(schedule.total, earlier.replies.total())
    jobs = schedule.jobs()
    at_once = config.concurrency if config.server else 1
    running: dict[asyncio.Task[NoReply | None], Trace] = {}
    ended = asyncio.Queue[asyncio.Task[NoReply | None]]()

    async def dispatch(player: Player) -> str | None:
        """Counts what has ended before it starts more. Returns the limit that stopped it."""
        while True:
            # Errors arrive sooner than replies, so a rollout still running may end their streak.
            is_failing = progress.halted or progress.errors_in_a_row >= MAX_ERRORS_IN_A_ROW
            may_start = ended.empty() and len(running) < at_once and not is_failing
            job = await anext(jobs, None) if may_start else None
            if isinstance(job, Trace):
                budget.start(job.cell)
                task = asyncio.create_task(_run_rollout(player, job, file))
                task.add_done_callback(ended.put_nowait)
                running[task] = job
            elif running:
                task = await ended.get()
                trace = running.pop(task)
                progress.count(task.result())
                budget.finish(trace.cell, trace.tokens)
                schedule.finish(trace)
                lacking = progress.errors + progress.timeouts
                advance(schedule.status() + f", {lacking:,} without a reply" * bool(lacking), 1)
            else:
                return job

    with (
        (out / TRACES).open("ab") as file,
        progress_bar(schedule.total, "rollouts", progress.done) as advance,
        fewer_collections(),
    ):
        async with _player(config, out) as player:
            try:
                progress.stopped = await dispatch(player)
            finally:
                for task in running:
                    task.cancel()
                await asyncio.gather(*running, return_exceptions=True)
    return progress


async def _run_rollout(player: Player, trace: Trace, file: BinaryIO) -> NoReply | None:
    """Writes the trace at once, so that Ctrl-C loses no reply. Returns the error, if ungraded."""
    config, selection = trace.config, trace.selection
    messages = config.prefix(selection.subset, trace.row)

    async def ask(new: list[Message]) -> ModelTurn | Failure:
        messages.extend(new)
        trace.add_messages(messages[len(trace.nodes) :])
        try:
            turn = await player(trace, messages)
        except ServerError as error:
            failure = failure_of(error.status, str(error)[:MAX_RECORDED_CHARACTERS])
            if failure.outcome in GRADED_OUTCOMES and not isinstance(error, Halt):
                return failure
            raise
        trace.add_turn(turn)
        return turn

    episode = Episode(trace.row, config.view, thinking=selection.thinking)
    try:
        async with asyncio.timeout(config.timeout if config.server else None):
            turns, failure = await play_episode(episode, ask)
    except (ServerError, TimeoutError) as error:
        file.write(trace.failed(error))
        return error
    else:
        file.write(trace.graded(turns, failure))
        return None
    finally:
        file.flush()


@asynccontextmanager
async def _player(config: EvalConfig, out: Path) -> AsyncIterator[Player]:
    with new_log(out) as (attempt, log):
        if not config.server:
            yield Baseline(config.baseline, attempt).reply
            return
        # The SDK takes a second to load, which a baseline need not wait for.
        from .client import Client
        from .server import Server

        async with aclosing(Client(config.server)) as client:
            yield Server(client, config, log).reply
