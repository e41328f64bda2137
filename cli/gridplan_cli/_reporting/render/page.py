"""A report as one HTML file that loads nothing and runs only its own script."""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup

from gridplan import GridplanError, TaskError
from gridplan._data.splits import TEST
from gridplan._data.views import without_pictures
from gridplan._grading.games import submissions_in
from gridplan._grading.grading import has_turns
from gridplan._grading.outcomes import UNGRADED_OUTCOMES
from gridplan._grading.reply import read_reply
from gridplan_builder._drawing.svg import to_svg
from gridplan_builder._drawing.terminal import to_terminal
from gridplan_builder._tasks.views import frames, scene_of
from gridplan_cli._own_answer import blaming_own_answer
from gridplan_cli._records import replacing_with_notice
from gridplan_cli._terminal import printable
from .. import wording
from ..measure.summary import Report
from ..measure.tally import Example
from ..read.rollouts import VERDICTS, Rollout
from .sections import best_baseline_name, headline, origin, sections
from .study import conclusion, pair_sections, study_of

if TYPE_CHECKING:
    from jinja2 import Environment

COLOURS = 6


class Curve(NamedTuple):
    name: str
    colour: int
    points: list[tuple[float, float, float]]
    """From 0 to 1 across the levels, and the least and the most that success can be there."""
    half: float | None


class Plot(NamedTuple):
    title: str
    ticks: list[tuple[float, int]]
    curves: list[Curve]


def plots(report: Report) -> Iterator[Plot]:
    climbed = [run for run in report.get("runs", [report]) if run["levels"]]
    models = report["table"]["models"]
    letters = list(map(wording.letter, range(len(models))))
    ends = [end for run in climbed for it in run["levels"].values() for end in it["tried"]]
    if not ends:
        return
    low, high = min(ends), max(ends)

    def across(level: float) -> float:
        return (level - low) / (high - low) if high > low else 0.5

    ticks = [(across(level), level) for level in range(low, high + 1, 1 + (high - low) // 12)]
    for tier in dict.fromkeys(tier for run in climbed for tier in run["levels"]):
        curves = []
        for run in (each for each in climbed if tier in each["levels"]):
            levels = run["tiers"][tier]["difficulties"].items()
            points = [(across(int(n)), it["range"][0], it["range"][1]) for n, it in levels]
            half, index = run["levels"][tier]["level"], letters.index(run["letter"])
            name = f"{run['letter']}: {models[index]}" if len(models) > 1 else models[index]
            curves.append(Curve(name, index % COLOURS, points, half and across(half)))
        yield Plot(tier, ticks, curves)


MAX_SVG_CHARACTERS = 2**19
"""A longer episode is drawn in characters, which take a fraction of the room."""


class Turn(NamedTuple):
    picture: Markup | str
    reply: str | None
    seen: str


def turns_of(rollout: Rollout) -> list[Turn]:
    """Beginning with the board before the first reply. A task of one turn has none."""
    script = submissions_in(rollout.reply)
    steps, room = list(frames(rollout.row, script)), MAX_SVG_CHARACTERS
    pictures: list[Markup | str] = []
    for scene, _ in steps:
        pictures.append(Markup(to_svg(scene)))
        if (room := room - len(pictures[-1])) < 0:
            pictures = [to_terminal(each) for each, _ in steps]
            break
    replies = [None, *(turn.text for turn in rollout.turns)]
    return [Turn(a, b, seen) for a, b, (_, seen) in zip(pictures, replies, steps, strict=False)]


TEMPLATES = Path(__file__).with_name("templates")
MAX_CHARACTERS_PER_RUN, MAX_CHARACTERS = 6 * 2**20, 12 * 2**20
MAX_QUOTED = 4000
_NO_PLAN = ("no_answer", "overflow")
LABELS = (*VERDICTS, "truncated", "refused", *UNGRADED_OUTCOMES)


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


def write_page(
    path: Path, report: Report, examples: Sequence[Sequence[Example]], held_out: bool
) -> None:
    """`examples` has those of each run. Only with `held_out` does it show a `test` split's."""
    runs, models = report.get("runs", [report]), report["table"]["models"]
    by_letter, withheld = defaultdict[str, list[Example]](list), False
    for run, own in zip(runs, examples, strict=True):
        shown = [each for each in own if held_out or each.rollout.data.split != TEST]
        by_letter[run["letter"] if len(models) > 1 else ""] += shown
        withheld |= len(shown) < len(own)
    page = _render(
        "report.html",
        style=Markup((TEMPLATES / "page.css").read_text(encoding="utf-8")),
        script=Markup((TEMPLATES / "page.js").read_text(encoding="utf-8")),
        study=study_of(report) if len(runs) > 1 else None,
        plots=list(plots(report)),
        comparison=_comparison(report["comparisons"], models) if len(models) > 1 else None,
        runs=[_run(_without_server_words(run) if withheld else run) for run in runs],
        rollouts=sum(run["rollouts"] for run in runs),
        gallery=_gallery(by_letter) | {"withheld": withheld},
    )
    with replacing_with_notice(path) as draft:
        draft.write_bytes(page.encode())


def _without_server_words(run: Report) -> Report:
    """A server's error, or a model's refusal, may quote the prompt."""
    quoting = [each["message"] for each in run["failure_messages"]]
    notes = [note for note in run["notes"] if not any(map(note.endswith, quoting))]
    return run | {"error_messages": [], "notes": notes}


def _comparison(pairs: Sequence[Report], models: Sequence[str]) -> dict[str, Any]:
    return {
        "conclusion": conclusion(pairs),
        "models": [(wording.letter(index), name) for index, name in enumerate(models)],
        "sections": pair_sections(pairs),
    }


def _run(report: Report) -> dict[str, Any]:
    return {
        "letter": report["letter"],
        "name": report["model"] or Path(report.get("run") or report["replies"]).name,
        "headline": headline(report),
        "origin": origin(report),
        "key_figures": _key_figures(report),
        "notes": report["notes"],
        "sections": sections(report),
    }


def _key_figures(report: Report) -> Iterator[tuple[str, str, str]]:
    if report["graded"]:
        name = best_baseline_name(report) if len(report["tiers"]) == 1 else "each tier's best"
        if report["level"]:
            level, low, high = wording.level_parts(report["level"])
            yield "50% level", level, f"{low} to {high}"
        yield "Success", wording.success_text(report), wording.span(wording.success_bounds(report))
        yield (
            "Best baseline",
            wording.percent(report["best_baseline"]),
            name or "none solves a task",
        )
        yield "Mean quality", f"{report['quality']:.3f}", f"mean reward {report['reward']:.3f}"
    planned = wording.counted(report["rollouts"] + report["pending"], "rollout")
    yield "Not graded", f"{report['errors'] + report['pending']:,}", f"of {planned}"


def _gallery(runs: Mapping[str, Sequence[Example]]) -> dict[str, Any]:
    room = min(MAX_CHARACTERS_PER_RUN, MAX_CHARACTERS // len(runs))
    subsets = {each.rollout.data.subset for examples in runs.values() for each in examples}

    def tier_of(example: Example) -> str:
        tier = str(example.rollout.row["tier"])
        return f"{example.rollout.data.subset}/{tier}" if len(subsets) > 1 else tier

    shown = [pair for mark, own in runs.items() for pair in _cards(own, mark, room, tier_of)]
    shown.sort(key=lambda pair: (tier_of(pair[0]), pair[0].rollout.row["id"]))
    labels = {label for example, _ in shown for label in _labels(example)}
    menus = {
        "Tier": sorted({tier_of(example) for example, _ in shown}),
        "Verdict": [label for label in LABELS if label in labels],
    }
    if len(runs) > 1:
        menus["Run"] = list(runs)
    return {"menus": menus, "cards": [card for _, card in shown]}


def _cards(
    examples: Iterable[Example], run: str, room: int, tier_of: Callable[[Example], str]
) -> Iterator[tuple[Example, Markup]]:
    """Each card is rendered apart, since its size decides whether the page has room for it."""
    for example in examples:
        if room < MAX_SVG_CHARACTERS and has_turns(example.rollout.row["kind"]):
            continue
        card = _card(example, run, tier_of(example))
        if len(card) <= room:
            room -= len(card)
            yield example, card


def _card(example: Example, run: str, tier: str) -> Markup:
    rollout, row = example.rollout, example.rollout.row
    text = None if example.outcome in UNGRADED_OUTCOMES else rollout.reply
    calls = [call for turn in rollout.turns for call in turn.tool_calls]
    # A draft in a reply that was cut off or refused is no plan, and is not drawn.
    drawn = text if has_turns(row["kind"]) or example.verdict not in _NO_PLAN else None
    try:
        with blaming_own_answer(row):
            scene = scene_of(
                row, drawn and read_reply(drawn, rollout.reply_starts_in_thinking).text
            )
        # The card gives the grade's detail as text, which stays legible when the picture shrinks.
        notes = [note for note in scene.notes if not note.endswith(example.detail)]
        picture, error_text = Markup(to_svg(replace(scene, notes=notes))), None
        turns = [] if text is None else turns_of(rollout)
    except TaskError as error:  # Only the rows of graded replies have been checked.
        picture, error_text, turns = None, str(error), []
    return _render(
        "card.html",
        row=row,
        run=run,
        tier=tier,
        calls=json.dumps(calls, indent=2, ensure_ascii=False) if calls else None,
        labels=_labels(example),
        picture=picture,
        error=error_text,
        turns=turns,
        par=has_turns(row["kind"]),
        detail=example.detail,
        reply=text,
        prompt=_prompt(row["prompt"]),
        max_quoted=MAX_QUOTED,
    )


def _labels(example: Example) -> list[str]:
    ended = example.outcome in ("truncated", "refused")
    return [example.verdict, example.outcome] if ended else [example.verdict]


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
    environment.filters.update(counted=wording.counted, spaced=wording.spaced, sha256=_sha256)
    return environment


def _without_controls(value: object) -> object:
    """Escaping passes control characters, which can reorder text or be invalid in UTF-8."""
    return value if isinstance(value, Markup) else printable(str(value))


def _sha256(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
