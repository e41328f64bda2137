"""Which tasks the page shows, each with every model's reply side by side."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from operator import itemgetter
from typing import Any

from gridplan._data.splits import TEST
from gridplan._grading.outcomes import UNGRADED_OUTCOMES
from ..measure.study import Model
from ..measure.tally import Example, TaskGroup, fingerprint, in_turn, tier_names
from ..read.rollouts import VERDICTS
from .cards import labels_of, task_card

MAX_TASKS, MAX_DISAGREEMENTS, MAX_REPLIES = 160, 120, 8
MAX_BYTES = 9_000_000
MAX_MISFITS = 5
"""Drawing a task takes time, so the page counts as full once so many have not fitted."""
LABELS = (*VERDICTS, "truncated", "refused", *UNGRADED_OUTCOMES)

Task = tuple[TaskGroup, str]
"""A stratum and an id."""
Replies = dict[str, dict[tuple[str, str], Example]]
"""To one task: by the model's letter, and then by label and text."""


def gallery(models: Sequence[Model], held_out: bool) -> dict[str, Any]:
    tasks: dict[Task, Replies] = defaultdict(lambda: defaultdict(dict))
    withheld = False
    for model in models:
        for example in model.examples:
            if example.rollout.data.split == TEST and not held_out:
                withheld = True
                continue
            own = tasks[example.stratum, example.rollout.row["id"]][model.letter]
            if len(own) < MAX_REPLIES:
                own[labels_of(example)[-1], example.rollout.reply] = example
    every = {key for model in models for key in model.results}
    differing = {key for key in every if _differ(models, key)}
    disputed = {key for key in tasks if len(tasks[key]) > 1 and fingerprint(key[1]) in differing}
    names = tier_names({stratum for stratum, _ in tasks})
    shown, room, misfits = {}, MAX_BYTES, 0
    for key in _in_order_of_interest(tasks, disputed)[:MAX_TASKS]:
        sides = [
            (letter if len(models) > 1 else "", example)
            for letter, own in tasks[key].items()
            for example in own.values()
        ]
        card = task_card(sides, names[key[0]], key in disputed)
        if (size := len(card.encode())) <= room:
            shown[key] = card, sides
            room -= size
        else:
            misfits += 1
        if misfits == MAX_MISFITS:
            break
    places = {stratum: place for place, stratum in enumerate(names)}
    keys = sorted(shown, key=lambda key: (places[key[0]], key[1]))
    labels = {label for _, sides in shown.values() for _, it in sides for label in labels_of(it)}
    menus = {
        "Tier": list(dict.fromkeys(names[stratum] for stratum, _ in keys)),
        "Level": list(map(str, sorted({stratum.difficulty for stratum, _ in keys}))),
        "Verdict": [label for label in LABELS if label in labels],
    }
    if len(models) > 1:
        menus |= {"Run": [model.letter for model in models], "Runs": ["disagree", "agree"]}
    return {
        "menus": menus,
        "tasks": [shown[key][0] for key in keys],
        "replies": sum(len(sides) for _, sides in shown.values()),
        "disagreements": (len(disputed & shown.keys()), len(differing)),
        "withheld": withheld,
    }


def _differ(models: Sequence[Model], key: bytes) -> bool:
    results = (model.results.get(key) for model in models)
    return len({each.success for each in results if each and each.replies}) > 1


def _in_order_of_interest(tasks: dict[Task, Replies], disputed: set[Task]) -> list[Task]:
    """One task for each tier and verdict, then disagreements, and then each level in turn."""
    every = sorted(tasks, key=lambda key: (-len(tasks[key]), fingerprint(key[1])))
    rare: dict[Hashable, Task] = {}
    for key in sorted(every, key=lambda key: key not in disputed):
        for label in (label for own in tasks[key].values() for label, _ in own):
            rare.setdefault((key[0].subset, key[0].tier, label), key)
    first = in_turn((key for key in every if key in disputed), itemgetter(0))[:MAX_DISAGREEMENTS]
    return list(dict.fromkeys([*rare.values(), *first, *in_turn(every, itemgetter(0))]))
