"""Tasks drawn with their replies, and the controls that filter them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from gridplan import TaskError
from gridplan_builder._drawing import to_svg
from gridplan_builder._tasks import scene_of
from gridplan_cli._reporting.measure import Example
from gridplan_cli._reporting.read import FAILURES, VERDICTS
from gridplan_cli._reporting.render.markup import Markup, element
from gridplan_cli._reporting.wording import counted, spaced

MAX_CHARACTERS_PER_RUN = 6 * 2**20
MAX_QUOTED = 4000
LABELS = (*VERDICTS, "truncated", *FAILURES)


def gallery(runs: Sequence[Sequence[Example]], rollouts: int) -> Markup:
    names = ["A", "B"] if len(runs) > 1 else [""]
    shown = [card for pair in zip(runs, names, strict=True) for card in _cards(*pair)]
    shown.sort(key=lambda pair: (pair[0].rollout.row["tier"], pair[0].rollout.row["id"]))
    labels = {label for example, _ in shown for label in _labels(example)}
    filters = [
        _filter("Tier", sorted({example.rollout.row["tier"] for example, _ in shown})),
        _filter("Verdict", [label for label in LABELS if label in labels]),
        *([_filter("Run", names)] if len(runs) > 1 else []),
    ]
    scope = f"All {counted(rollouts, 'rollout')}."
    if len(shown) < rollouts:
        scope = (
            f"A sample: {len(shown):,} of {counted(rollouts, 'rollout')}, without repeats. "
            "It is spread evenly over tiers and verdicts, so its proportions are not the run's."
        )
    key = "The reply's plan is drawn over an optimal one, and a cross marks the step that fails."
    count = element("p", id="count", role="status", class_="muted")
    return element(
        "section",
        element("h2", "Gallery"),
        element("p", f"{scope} {key}", class_="muted"),
        # The script reveals the filters, which do nothing without it.
        element("div", *filters, count, id="filters", hidden=""),
        element("div", *(card for _, card in shown), class_="cards"),
        id="gallery",
    )


def _cards(examples: Iterable[Example], run: str) -> Iterator[tuple[Example, Markup]]:
    room = MAX_CHARACTERS_PER_RUN
    for example in examples:
        card = _card(example, run)
        if len(card) <= room:
            room -= len(card)
            yield example, card


def _labels(example: Example) -> list[str]:
    return [example.verdict, "truncated"] if example.rollout.truncated else [example.verdict]


def _filter(name: str, values: Iterable[str]) -> Markup:
    options = (element("option", spaced(value), value=value) for value in values)
    choice = element("select", element("option", "all", value=""), *options, id=name.lower())
    return element("div", element("label", name, for_=name.lower()), choice)


def _card(example: Example, run: str) -> Markup:
    row, reply, labels = example.rollout.row, example.rollout.reply, _labels(example)
    tags = [element("span", spaced(label), class_=f"tag {label}") for label in labels]
    place = f"{row['tier']}, difficulty {row['difficulty']}{run and f', run {run}'}"
    text = reply if isinstance(reply, str) else None
    try:
        scene = scene_of(row, text)
        # The card gives the grade's detail as text, which stays legible when the picture shrinks.
        notes = [note for note in scene.notes if not note.endswith(example.detail)]
        picture = Markup(to_svg(replace(scene, notes=notes)))
    except TaskError as error:  # Only the rows of graded replies have been checked.
        picture = element("p", f"The task cannot be drawn: {error}")
    quotes = {"Reply": text, "An optimal answer": row["answer"], "Prompt": _prompt(row["prompt"])}
    return element(
        "article",
        element("p", *tags, element("span", place, class_="muted"), class_="tags"),
        element("h3", row["id"]),
        element("div", picture, class_="picture"),
        element("p", example.detail, class_="detail"),
        *(_quote(title, quote) for title, quote in quotes.items() if isinstance(quote, str)),
        class_="card",
        data_tier=row["tier"],
        data_verdict=" ".join(labels),
        data_run=run,
    )


def _prompt(prompt: object) -> str | None:
    messages = prompt if isinstance(prompt, list) else [{"content": prompt}]
    parts = (message.get("content") for message in messages if isinstance(message, dict))
    return "\n\n".join(part for part in parts if isinstance(part, str)) or None


def _quote(title: str, text: str) -> Markup:
    parts, half = [element("span", text)], MAX_QUOTED // 2
    if len(text) > MAX_QUOTED:
        gap = element("em", f"{counted(len(text) - MAX_QUOTED, 'character')} left out")
        parts = [element("span", text[:half]), gap, element("span", text[-half:])]
    body = element("pre", *parts, tabindex="0", role="group", aria_label=title)
    return element("details", element("summary", title if text else f"{title} (empty)"), body)
