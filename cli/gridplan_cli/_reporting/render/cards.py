"""One task on the page: its prompt once, and a card for each reply."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from markupsafe import Markup

from gridplan import TaskError
from gridplan._data.views import IMAGE, sent_prompt, without_pictures
from gridplan._grading.games import submissions_in
from gridplan._grading.grading import Row, has_turns, replay_calls
from gridplan._grading.outcomes import UNGRADED_OUTCOMES
from gridplan._grading.reply import read_reply
from gridplan._grading.responses import NOT_RECORDED, ModelTurn
from gridplan_builder._drawing.film import to_film
from gridplan_builder._drawing.svg import key_of, to_svg
from gridplan_builder._tasks.views import frames, present, scene_of
from gridplan_cli._own_answer import blaming_own_answer
from ..measure.tally import Example
from ..read.rollouts import Rollout
from ..wording import counted, shortened
from .templating import render

MAX_REPLY, MAX_PROMPT = 20_000, 200_000
"""In characters. A longer text loses its middle, and an episode's turns share the limit."""
_NO_PLAN = ("no_answer", "overflow")
_WORDS = re.compile(r"(?:[A-Za-z]{2,}\W+){6}")


class Block(NamedTuple):
    text: str
    style: str = "prose"
    """`grid` for lines that must not wrap, and `gap` for what stands for a left-out middle."""


class Turn(NamedTuple):
    notes: Sequence[str]
    reasoning: str | None
    reply: str | None
    seen: str


def blocks(text: str, most: int = MAX_REPLY) -> Iterator[Block]:
    if len(text) > most:
        yield from blocks(text[: most // 2], most)
        left_out = len(text) - most // 2 * 2
        yield Block(f"{left_out:,} characters are left out here; the run's file has them", "gap")
        yield from blocks(text[-(most // 2) :], most)
        return
    lines = text.splitlines(keepends=True)
    for is_prose, group in groupby(lines, lambda line: bool(_WORDS.search(line[:400]))):
        own = list(group)
        is_grid = not is_prose and sum(map(bool, map(str.strip, own))) > 2
        yield Block("".join(own), "grid" if is_grid else "prose")


def labels_of(example: Example) -> list[str]:
    ended = example.outcome in ("truncated", "refused")
    return [example.verdict, example.outcome] if ended else [example.verdict]


def task_card(sides: Sequence[tuple[str, Example]], tier: str, disagree: bool) -> Markup:
    """`sides` has each reply with its model's letter. Models may have seen different views."""
    rows = {_prompt(it.rollout.row): it.rollout.row for _, it in sides}
    row = sides[0][1].rollout.row
    prompts = [(text, own.get("view"), _pictures_seen(own)) for text, own in rows.items() if text]
    return render(
        "card.html",
        row=row,
        tier=tier,
        disagree=disagree,
        par=has_turns(row["kind"]),
        cards=[{"run": letter, **_card(example)} for letter, example in sides],
        prompts=prompts,
        blocks=blocks,
        max_prompt=MAX_PROMPT,
    )


def _card(example: Example) -> dict[str, Any]:
    rollout = example.rollout
    text = None if example.outcome in UNGRADED_OUTCOMES else rollout.reply
    card = {
        "labels": labels_of(example),
        "detail": example.detail,
        "reply": text,
        "reasoning": "\n\n".join(filter(None, map(_reasoning, rollout.turns))) or None,
        "system_prompt": rollout.system_prompt,
        "calls": None,
        "picture": None,
        "turns": [],
    }
    try:
        return card | _calls(rollout) | (_episode(rollout) or _drawing(example, text))
    except TaskError as error:  # Only the rows of graded replies have been checked.
        return card | {"error": str(error)}


def _calls(rollout: Rollout) -> dict[str, Any]:
    """With their results, which are made again, if the task has tools."""
    made = replay_calls(rollout.row, rollout.turns)
    if made is None:
        calls = [call for turn in rollout.turns for call in turn.tool_calls]
        text = json.dumps(calls, indent=2, ensure_ascii=False)
        return {"calls": ("Tool calls", text, "open") if calls else None}
    title = f"{counted(len(made), 'tool call')}, {sum(call.is_bad for call in made):,} bad"
    room = max(MAX_REPLY // (2 * len(made) + 1), 200)
    lines = (
        f"{number}. {shortened(f'{call.name} {call.arguments}', room)}\n"
        f"-> {shortened(call.result, room)}"
        for number, call in enumerate(made, 1)
    )
    return {"calls": (title, "\n".join(lines), "") if made else None}


def _reasoning(turn: ModelTurn | None) -> str | None:
    return turn.reasoning if turn and turn.reasoning not in ("", NOT_RECORDED) else None


def _drawing(example: Example, text: str | None) -> dict[str, Any]:
    rollout, row = example.rollout, example.rollout.row
    # A draft in a reply that was cut off or refused is no plan, and is not drawn.
    drawn = text if has_turns(row["kind"]) or example.verdict not in _NO_PLAN else None
    with blaming_own_answer(row):
        scene = scene_of(row, drawn and read_reply(drawn, rollout.reply_starts_in_thinking).text)
    # The legend is text, which stays legible when the picture shrinks.
    return {
        "picture": Markup(to_svg(scene, legend=False)),
        "key": key_of(scene),
        "notes": [note for note in scene.notes if not note.endswith(example.detail)],
    }


def _episode(rollout: Rollout) -> dict[str, Any] | None:
    """Its turns begin with the board before the first reply."""
    if not rollout.turns or not has_turns(rollout.row["kind"]):
        return None
    if not (steps := list(frames(rollout.row, submissions_in(rollout.reply)))):
        return None
    said = [None, *rollout.turns]
    return {
        "picture": Markup(to_film([scene for scene, _ in steps])),
        "turns": [
            Turn(it.notes, _reasoning(own), own.text if own else None, seen)
            for own, (it, seen) in zip(said, steps, strict=False)
        ],
        "room": max(4 * MAX_REPLY // len(steps), 400),
    }


def _prompt(row: Row) -> str:
    prompt = row["prompt"]
    messages = prompt if isinstance(prompt, list) else [{"content": prompt}]
    parts = (without_pictures(each)["content"] for each in messages if isinstance(each, dict))
    return "\n\n".join(part for part in parts if isinstance(part, str))


def _pictures_seen(row: Row) -> list[str]:
    """As data addresses. A run does not store them, so they are drawn again."""
    if row.get("view") != IMAGE:
        return []
    try:
        *pictures, _ = sent_prompt(present({**row, "prompt": None}, IMAGE))[-1]["content"]
    except TaskError:
        return []
    return [each["image_url"]["url"] for each in pictures]
