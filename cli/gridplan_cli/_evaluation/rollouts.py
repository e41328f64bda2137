"""Configuring verifiers' runner to stay on this machine, and seeing it through."""

import asyncio
import io
import logging
import os
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext, redirect_stdout
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm
from verifiers.v1.cli.eval.runner import run_eval
from verifiers.v1.cli.output import create_attempt_log_dir, write_config
from verifiers.v1.configs.cli.eval import EvalConfig

from gridplan._adapters import without_key
from gridplan_cli._evaluation.baseline import BASELINE_VARIABLES, serve_baseline
from gridplan_cli._evaluation.endpoint import Endpoint
from gridplan_cli._evaluation.plan import Plan
from gridplan_cli._evaluation.watch import Watch
from gridplan_cli._reporting.read import TraceFollower

TRACES = "traces.jsonl"
WATCH_SECONDS = 0.5
MIN_STREAK = 16


def run_rollouts(plan: Plan, out: Path) -> Watch:
    """Runs what `out` still lacks. Gives up early on a server that fails every call."""
    logs = create_attempt_log_dir(out)
    key = plan.server.key if plan.server else ""
    with (
        _environment_with({} if plan.server else BASELINE_VARIABLES),
        _logging_to(logs / "eval.log", key),
        # Standard output is for the report, and verifiers prints when nothing is left to run.
        redirect_stdout(io.StringIO()),
    ):
        return asyncio.run(_run(plan, out, logs.name))


async def _run(plan: Plan, out: Path, attempt: str) -> Watch:
    serving: AbstractAsyncContextManager[Endpoint]
    if isinstance(plan.player, str):
        serving = serve_baseline(plan.player, islice(plan.selection.rows(), plan.tasks), attempt)
    else:
        serving = nullcontext(plan.player)
    async with serving as endpoint:
        config = _config(plan, endpoint, out)
        write_config(config, out)
        running = asyncio.create_task(_evaluate(config))
        # The runner drops failed and torn lines before it first yields, and only appends after.
        await asyncio.sleep(0)
        watch = Watch(TraceFollower(out / TRACES))
        try:
            await _follow(running, watch, plan)
        finally:
            running.cancel()
            await asyncio.wait([running])
        if not running.cancelled():
            running.result()
        watch.catch_up()
        return watch


async def _evaluate(config: EvalConfig) -> None:
    try:
        await run_eval(config)
    except SystemExit as stop:
        if stop.code:
            raise


async def _follow(running: asyncio.Task[None], watch: Watch, plan: Plan) -> None:
    most_streak = max(MIN_STREAK, 2 * plan.concurrency)
    watch.catch_up()
    total = plan.tasks * plan.rollouts
    with tqdm(total=total, initial=watch.done, unit=" rollouts", leave=False, delay=0.5) as bar:
        while not running.done() and watch.streak < most_streak:
            if failed := watch.errors + watch.timeouts:
                bar.set_postfix_str(f"{failed:,} without a reply", refresh=False)
            bar.update(watch.done - bar.n)
            await asyncio.wait([running], timeout=WATCH_SECONDS)
            watch.catch_up()


def _config(plan: Plan, endpoint: Endpoint, out: Path) -> EvalConfig:
    agent = {"harness": {"max_retries": plan.retries}, "timeout": {"rollout": plan.timeout}}
    env = {
        "taskset": {"id": "gridplan", **plan.selection.settings()},
        "agent": agent,
        # Each server has one pool of connections, whose cost grows with the square of its size.
        "interception": {"multiplex": max(8, plan.concurrency // 16)},
    }
    by_version: dict[str, Any] = (
        {"select": {"limit": plan.tasks}}
        if "select" in EvalConfig.model_fields
        else {"num_tasks": plan.tasks, "serve": None}
    )
    folder = out.resolve()
    config: EvalConfig = EvalConfig.model_validate(
        {
            "env": env,
            "model": endpoint.model,
            # With a variable of our own, verifiers reads neither a Prime key nor a Prime config.
            "client": {"base_url": endpoint.url, "api_key_var": endpoint.key_variable},
            "sampling": dict(plan.sampling),
            "num_rollouts": plan.rollouts,
            "max_concurrent": plan.concurrency,
            "push": False,
            "rich": None,
            "output_dir": folder.parent,
            # verifiers reads a bare "None" as no value.
            "run": {"dir": f"./{folder.name}"},
            "resume": (out / TRACES).exists(),
            **by_version,
        }
    )
    return config


@contextmanager
def _environment_with(variables: dict[str, str]) -> Iterator[None]:
    """Puts back every variable afterwards, since verifiers sets some of its own."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _logging_to(path: Path, key: str) -> Iterator[None]:
    class Keyless(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return without_key(super().format(record), key)

    handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(Keyless("%(asctime)s %(levelname)s %(message)s"))
    logger = logging.getLogger("verifiers.v1")
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate
        handler.close()
