"""A report as one HTML file that loads nothing and runs only its own script."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gridplan import GridplanError
from gridplan_cli._reporting.measure import Example, Report
from gridplan_cli._reporting.render.charts import panel
from gridplan_cli._reporting.render.gallery import gallery
from gridplan_cli._reporting.render.markup import Markup, element
from gridplan_cli._reporting.render.sections import (
    best_baseline,
    comparison_headline,
    comparison_section,
    headline,
    origin,
    sections,
)
from gridplan_cli._reporting.wording import counted, percent, span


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
    style, script = (
        Markup(Path(__file__).with_name(name).read_text(encoding="utf-8"))
        for name in ("page.css", "page.js")
    )
    policy = (
        f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; "
        "base-uri 'none'; form-action 'none'"
    )
    runs = [report, report["other"]] if "other" in report else [report]
    names = [run["model"] or Path(run.get("run") or run["replies"]).name for run in runs]
    if len(runs) > 1:
        titles = [f"Run {letter}: {name}" for letter, name in zip("AB", names, strict=True)]
        parts = [_comparison(report), *map(_run, runs, titles)]
    else:
        parts = [_run(report, names[0])]
    top = element("h1", "gridplan report"), element("a", "Skip to the gallery", href="#gallery")
    main = element("main", *parts, gallery(examples, sum(run["rollouts"] for run in runs)))
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            element("title", f"gridplan report: {' and '.join(names)}"),
            element("style", style),
            "</head>",
            element("body", element("header", *top), main, element("script", script)),
            "</html>\n",
        ]
    )


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _comparison(report: Report) -> Markup:
    comparison = report["comparison"]
    return element(
        "section",
        element("h2", "Comparison"),
        element("p", comparison_headline(comparison), class_="lead"),
        _facts([("A", report["run"]), ("B", report["other"]["run"])]),
        panel(comparison_section(comparison)),
        id="comparison",
    )


def _run(report: Report, title: str) -> Markup:
    return element(
        "section",
        element("h2", title),
        element("p", headline(report), class_="lead"),
        _facts(origin(report)),
        element("div", *(_tile(*figure) for figure in _key_figures(report)), class_="tiles"),
        *(element("p", note, class_="note") for note in report["notes"]),
        element("div", *map(panel, sections(report)), class_="panels"),
    )


def _facts(pairs: Iterable[tuple[str, str]]) -> Markup:
    terms = (
        element(tag, text) for pair in pairs for tag, text in zip(("dt", "dd"), pair, strict=True)
    )
    return element("dl", *terms, class_="origin")


def _key_figures(report: Report) -> Iterator[tuple[str, str, str]]:
    if report["graded"]:
        name, baseline = best_baseline(report)
        yield "Success", percent(report["success"]), span(report["interval"])
        yield "Best baseline", percent(baseline), name or "none solves a task"
        yield "Mean quality", f"{report['quality']:.3f}", f"mean reward {report['reward']:.3f}"
    yield "Not graded", f"{report['errors']:,}", f"of {counted(report['rollouts'], 'rollout')}"


def _tile(name: str, figure: str, remark: str) -> Markup:
    lines = element("span", name), element("b", figure), element("span", remark, class_="muted")
    return element("p", *lines, class_="tile")
