"""A run from its first check to its report."""

import asyncio
import shlex
import signal
from pathlib import Path

from gridplan import GridplanError
from gridplan._data.paths import NO_SPACE
from gridplan_cli._reporting.reports import Output, report_runs
from gridplan_cli._terminal import say
from .config import EvalConfig
from .folder import SETTINGS, check_same, claim, fresh_folder, write_json
from .rollouts import RunProgress, check_server, run_rollouts
from .traces import TRACES


def evaluate(config: EvalConfig, given: Path | None, output: Output) -> int:
    """Runs or resumes `config` in the folder given, or in a fresh one. Returns the exit status."""
    settings = config.settings()
    output.check()
    if given:
        check_same(given, settings)
    if config.server:
        asyncio.run(check_server(config.server))
    subsets = " ".join(each.subset for each in config.selections)
    out = given or fresh_folder(f"{subsets} {config.baseline or config.model}")
    again = "the same command " + ("again" if given else f"with --out {shlex.quote(str(out))}")
    try:
        with claim(out, settings):
            if config.fresh:
                say(f"Tasks: fresh ones of {subsets}, to a precision of {config.precision}")
            else:
                for part in config.parts:
                    say(f"Tasks: {part.count:,} of the {part.selection.size:,} in {part.selection}")
            say(f"{'Resuming' if config.saved else 'Writing to'} {out}")
            progress = asyncio.run(run_rollouts(config, out))
            if progress.stopped:
                write_json(out / SETTINGS, settings | {"stopped": progress.stopped})
    except KeyboardInterrupt:
        say(f"gridplan: interrupted; finished rollouts are kept. To resume, run {again}.")
        return 128 + signal.SIGINT
    except OSError as error:
        if error.errno not in NO_SPACE:
            raise
        raise GridplanError(
            f"{error.filename or out / TRACES} cannot be written ({error.strerror}); "
            f"finished rollouts are kept. Free some space, and run {again}."
        ) from None
    failures = _failures(config, progress)
    try:
        report_runs([out], output)
    finally:
        for failure in failures:
            say(f"gridplan: {failure}")
        if failures:
            say(f"To resume, run {again}: only rollouts without a reply are run.")
    return 1 if failures else 0


def _failures(config: EvalConfig, progress: RunProgress) -> list[str]:
    total, server, error = progress.total or progress.done, config.server, progress.error
    found = []
    if server and error:
        found.append(f"{progress.errors:,} of {total:,} rollouts failed: {server.explain(error)}")
    if progress.timeouts:
        why = (
            f"after {config.timeout:g} s; raise --timeout or lower --concurrency"
            if config.timeout
            else "as the server fell silent"
        )
        found.append(f"{progress.timeouts:,} of {total:,} rollouts timed out {why}")
    if not progress.stopped and (config.fresh or progress.done < total):
        why = (
            "no other would succeed"
            if progress.halted
            else f"{progress.errors_in_a_row} failed in a row"
        )
        left = "early" if config.fresh else f"with {total - progress.done:,} to go"
        found.append(f"stopped {left}, as {why}")
    return found
