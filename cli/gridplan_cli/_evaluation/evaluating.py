"""A run from its first check to its report."""

import shlex
import signal
from pathlib import Path
from typing import TYPE_CHECKING

from gridplan_cli._evaluation.endpoint import check_server
from gridplan_cli._evaluation.folder import check_same, claim, fresh_folder, saved_settings
from gridplan_cli._evaluation.plan import Plan
from gridplan_cli._terminal import say

if TYPE_CHECKING:
    from gridplan_cli._evaluation.watch import Watch


def evaluate(plan: Plan, given: Path | None, *, as_json: bool, html: Path | None) -> int:
    """Runs or resumes `plan` in the folder given, or in a fresh one. Returns the exit status."""
    settings, saved = plan.settings(), saved_settings(given) if given else None
    if given:
        check_same(given, saved, settings)
    if plan.server:
        check_server(plan.server)
    # A server's fault is told before the report's libraries load, and a page's before the run.
    from gridplan_cli._reporting import report_run
    from gridplan_cli._reporting.render import check_page_path

    check_page_path(html)
    out = given or fresh_folder(plan.title)
    again = "the same command " + ("again" if given else f"with --out {shlex.quote(str(out))}")
    try:
        with claim(out, settings):
            say(f"Tasks: {plan.tasks:,} of the {plan.selection.size:,} in {plan.selection}")
            say(f"{'Resuming' if saved else 'Writing to'} {out}")
            from gridplan_cli._evaluation.rollouts import run_rollouts

            watch = run_rollouts(plan, out)
    except KeyboardInterrupt:
        say(f"gridplan: interrupted; finished rollouts are kept. To resume, run {again}.")
        return 128 + signal.SIGINT
    failures = _failures(plan, watch)
    try:
        report_run(out, as_json=as_json, html=html)
    finally:
        for failure in failures:
            say(f"gridplan: {failure}")
        if failures:
            say(f"To resume, run {again}: only rollouts without a reply are run.")
    return 1 if failures else 0


def _failures(plan: Plan, watch: "Watch") -> list[str]:
    total, found = plan.tasks * plan.rollouts, []
    if watch.errors:
        server = plan.server
        cause = f"{server.advice(watch.status)} ({server.quote(watch.fault)})" if server else None
        found.append(f"{watch.errors:,} of {total:,} rollouts failed: {cause or watch.fault}")
    if watch.timeouts:
        found.append(
            f"{watch.timeouts:,} of {total:,} rollouts timed out after "
            f"{plan.timeout or plan.selection.seconds:g} s; raise --timeout or lower --concurrency"
        )
    if watch.done < total:
        found.append(
            f"stopped with {total - watch.done:,} to go, as {watch.streak} failed in a row"
        )
    return found
