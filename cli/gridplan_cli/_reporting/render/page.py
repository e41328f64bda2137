"""A report as one HTML file that loads nothing and runs only its own script."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from gridplan import GridplanError, TaskError
from gridplan._data import without_pictures
from gridplan._grading import has_turns, read_reply
from gridplan_builder._drawing import to_svg
from gridplan_builder._tasks import scene_of
from gridplan_cli._own_answer import blaming_own_answer
from gridplan_cli._reporting.measure import Example, Report
from gridplan_cli._reporting.read import FAILURES, VERDICTS
from gridplan_cli._reporting.render.curves import plots
from gridplan_cli._reporting.render.sections import (
    best_baseline,
    comparison_headline,
    comparison_section,
    headline,
    origin,
    sections,
)
from gridplan_cli._reporting.render.study import letter, study_of
from gridplan_cli._reporting.render.transcripts import MAX_SVG_CHARACTERS, turns_of
from gridplan_cli._reporting.wording import counted, level_parts, percent, spaced, span
from gridplan_cli._terminal import printable

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = Path(__file__).with_name("templates")
MAX_CHARACTERS_PER_RUN, MAX_CHARACTERS = 6 * 2**20, 12 * 2**20
MAX_QUOTED = 4000
LABELS = (*VERDICTS, "truncated", *FAILURES)


def check_page_path(path: Path | None) -> None:
    """Catches `--html traces.jsonl` before it costs anyone their run."""
    if path is None:
        return
    if path.is_dir():
        raise GridplanError(
            f"{path} is a folder; give --html a file, such as {path / 'report.html'}"
        )
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise GridplanError(f"--html would overwrite {path}; give it a name that ends in .html")


def write_page(path: Path, report: Report, examples: Sequence[Sequence[Example]]) -> None:
    page = _page(report, examples).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(page)


def _page(report: Report, examples: Sequence[Sequence[Example]]) -> str:
    several = report.get("runs", ())
    runs = {letter(n): run for n, run in enumerate(several)} or {"": report}
    return _render(
        "report.html",
        style=Markup((TEMPLATES / "page.css").read_text(encoding="utf-8")),
        script=Markup((TEMPLATES / "page.js").read_text(encoding="utf-8")),
        study=study_of(report["table"]) if several else None,
        plots=list(plots(runs)),
        comparison=_comparison(report["comparison"], runs) if report.get("comparison") else None,
        runs=[_run(mark, run) for mark, run in runs.items()],
        rollouts=sum(run["rollouts"] for run in runs.values()),
        gallery=_gallery(dict(zip(runs, examples, strict=True))),
    )


def _comparison(comparison: Report, runs: dict[str, Report]) -> dict[str, Any]:
    return {
        "headline": comparison_headline(comparison),
        "origin": [
            (mark, run["model"] or run.get("run") or run["replies"]) for mark, run in runs.items()
        ],
        "section": comparison_section(comparison),
    }


def _run(mark: str, report: Report) -> dict[str, Any]:
    return {
        "letter": mark,
        "name": report["model"] or Path(report.get("run") or report["replies"]).name,
        "headline": headline(report),
        "origin": origin(report),
        "key_figures": _key_figures(report),
        "notes": report["notes"],
        "sections": sections(report),
    }


def _key_figures(report: Report) -> Iterator[tuple[str, str, str]]:
    if report["graded"]:
        name, baseline = best_baseline(report)
        if report["level"]:
            level, low, high = level_parts(report["level"])
            yield "Half level", level, f"{low} to {high}"
        yield "Success", percent(report["success"]), span(report["interval"])
        yield "Best baseline", percent(baseline), name or "none solves a task"
        yield "Mean quality", f"{report['quality']:.3f}", f"mean reward {report['reward']:.3f}"
    yield "Not graded", f"{report['errors']:,}", f"of {counted(report['rollouts'], 'rollout')}"


def _gallery(runs: dict[str, Sequence[Example]]) -> dict[str, Any]:
    room = min(MAX_CHARACTERS_PER_RUN, MAX_CHARACTERS // len(runs))
    shown = [pair for mark, examples in runs.items() for pair in _cards(examples, mark, room)]
    shown.sort(key=lambda pair: (pair[0].rollout.row["tier"], pair[0].rollout.row["id"]))
    labels = {label for example, _ in shown for label in _labels(example)}
    menus = {
        "Tier": sorted({example.rollout.row["tier"] for example, _ in shown}),
        "Verdict": [label for label in LABELS if label in labels],
    }
    if len(runs) > 1:
        menus["Run"] = list(runs)
    return {"menus": menus, "cards": [card for _, card in shown]}


def _cards(examples: Iterable[Example], run: str, room: int) -> Iterator[tuple[Example, Markup]]:
    """Each card is rendered apart, since its size decides whether the page has room for it."""
    for example in examples:
        if room < MAX_SVG_CHARACTERS and has_turns(example.rollout.row["kind"]):
            continue
        card = _card(example, run)
        if len(card) <= room:
            room -= len(card)
            yield example, card


def _card(example: Example, run: str) -> Markup:
    row, reply = example.rollout.row, example.rollout.reply
    text = reply if isinstance(reply, str) else None
    try:
        with blaming_own_answer(row):
            scene = scene_of(row, text and read_reply(text, example.rollout.thinking).text)
        # The card gives the grade's detail as text, which stays legible when the picture shrinks.
        notes = [note for note in scene.notes if not note.endswith(example.detail)]
        picture, fault = Markup(to_svg(replace(scene, notes=notes))), None
        turns = [] if text is None else turns_of(example.rollout, text)
    except TaskError as error:  # Only the rows of graded replies have been checked.
        picture, fault, turns = None, str(error), []
    return _render(
        "card.html",
        row=row,
        run=run,
        labels=_labels(example),
        picture=picture,
        fault=fault,
        turns=turns,
        par=has_turns(row["kind"]),
        detail=example.detail,
        reply=text,
        prompt=_prompt(row["prompt"]),
        max_quoted=MAX_QUOTED,
    )


def _labels(example: Example) -> list[str]:
    return [example.verdict, "truncated"] if example.rollout.truncated else [example.verdict]


def _prompt(prompt: object) -> str | None:
    messages = prompt if isinstance(prompt, list) else [{"content": prompt}]
    parts = (without_pictures(each)["content"] for each in messages if isinstance(each, dict))
    return "\n\n".join(part for part in parts if isinstance(part, str)) or None


def _render(template: str, **values: object) -> Markup:
    return Markup(_environment().get_template(template).render(values))


@cache
def _environment() -> "Environment":
    # Most reports have no page, and need not wait for this import.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        finalize=_without_controls,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(counted=counted, spaced=spaced, sha256=_sha256)
    return environment


def _without_controls(value: object) -> object:
    """Escaping passes control characters, which can reorder text or be invalid in UTF-8."""
    return value if isinstance(value, Markup) else printable(str(value))


def _sha256(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
