"""A report as one HTML file that loads nothing and runs only its own script."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from gridplan_cli._records import replacing_with_notice
from .. import wording
from ..measure.study import Model
from ..measure.summary import Report
from .gallery import gallery
from .plots import plots
from .sections import BEST_OF_TIERS, NO_BASELINE, best_baseline_name, headline, origin, sections
from .study import conclusion, lettered, pair_sections, study_of
from .templating import TEMPLATES, render


def write_page(path: Path, report: Report, models: Sequence[Model], held_out: bool) -> None:
    """Only with `held_out` does it show a `test` split's tasks."""
    runs = report.get("runs", [report])
    cards = gallery(models, held_out)
    page = render(
        "report.html",
        style=Markup((TEMPLATES / "page.css").read_text(encoding="utf-8")),
        script=Markup((TEMPLATES / "page.js").read_text(encoding="utf-8")),
        study=study_of(report) if len(runs) > 1 else None,
        plots=list(plots(report, models)),
        comparison=_comparison(report) if len(models) > 1 else None,
        runs=[_run(_without_server_words(run) if cards["withheld"] else run) for run in runs],
        rollouts=sum(run["rollouts"] for run in runs),
        gallery=cards,
    )
    with replacing_with_notice(path) as draft:
        draft.write_bytes(page.encode())


def _without_server_words(run: Report) -> Report:
    """A server's error, or a model's refusal, may quote the prompt."""
    quoting = [each["message"] for each in run["failure_messages"]]
    notes = [note for note in run["notes"] if not any(map(note.endswith, quoting))]
    return run | {"error_messages": [], "notes": notes}


def _comparison(report: Report) -> dict[str, Any]:
    return {
        "conclusion": conclusion(report["comparisons"]),
        "models": lettered(report).items(),
        "sections": pair_sections(report["comparisons"]),
    }


def _run(report: Report) -> dict[str, Any]:
    name = report["model"] or Path(wording.run_path(report)).name
    return {
        "letter": report["letter"],
        "name": name + wording.tools_remark(report),
        "headline": headline(report),
        "origin": origin(report),
        "key_figures": _key_figures(report),
        "notes": report["notes"],
        "sections": sections(report),
    }


def _key_figures(report: Report) -> Iterator[tuple[str, str, str]]:
    if report["graded"] and report["level"]:
        level, low, high = wording.level_parts(report["level"])
        yield "50% level", level, f"{low} to {high}"
    if report["success"] is not None:
        yield "Success", wording.success_text(report), wording.span(wording.success_bounds(report))
        name = best_baseline_name(report) if len(report["tiers"]) == 1 else BEST_OF_TIERS
        yield "Best baseline", wording.percent(report["best_baseline"]), name or NO_BASELINE
        yield "Mean quality", f"{report['quality']:.3f}", f"mean reward {report['reward']:.3f}"
    if calls := report["tool_calls"]:
        remark = f"{calls['mean']:,.1f} a reply; {calls['bad']:,} bad"
        yield "Tool calls", f"{calls['calls']:,}", remark
    planned = wording.counted(report["rollouts"] + report["pending"], "rollout")
    yield "Not graded", f"{report['errors'] + report['pending']:,}", f"of {planned}"
