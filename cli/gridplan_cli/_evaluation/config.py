"""What the user asked of `gridplan eval`, with the messages that come before a task's prompt."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._data.dataset import Source, open_dataset
from gridplan._data.selection import ALL, Selection
from gridplan._data.slices import Slice, read_slice
from gridplan._data.splits import DEV, TRAIN
from gridplan._data.views import TEXT, Message, sent_prompt
from gridplan._grading.grading import TOOLS, Row, has_turns, tagged
from gridplan_builder._files.text import open_text
from gridplan_builder._tasks.baselines import first_rows
from gridplan_cli._viewing import Viewed, chosen_tasks
from .endpoint import user_endpoint
from .folder import Settings, saved_settings
from .fresh import FreshTasks

MAX_SYSTEM_BYTES = 2**20
CANDIDATES = 4096


class EvalConfig:
    """Every mistake in the options is raised here or by `settings`, before anything is written."""

    def __init__(
        self, args: argparse.Namespace, sampling: dict[str, Any], precision: float
    ) -> None:
        self.sampling, self.precision = sampling, precision
        self.limit: int | None = args.n
        self.rollouts: int = args.r
        self.concurrency: int = args.concurrency
        self.timeout: float | None = args.timeout
        self.retries: int = args.retries
        self.token_budget: int | None = args.token_budget
        self.baseline: str = args.baseline or ""
        self.model: str = args.model or f"{args.baseline} baseline"
        self.server = None
        if args.model:
            self.server = user_endpoint(args.model, args.base_url, args.api_key_var)

        self.saved = saved_settings(args.out) if args.out else {}
        """The settings of the run that is being resumed."""
        if args.resume and not self.saved:
            raise GridplanError("--resume needs --out to name the folder of an earlier run")
        # A resumed run stays on the commit that it began with, wherever the branch has gone.
        is_pinned = args.dataset and self.saved.get("hub_name") == args.dataset
        source = open_dataset(str(self.saved.get("dataset")) if is_pinned else args.dataset)
        self._hub_name = args.dataset if source.name and not os.path.isabs(source.name) else None

        self.view: str = args.view or source.view
        if self.view == TOOLS and sampling.keys() & {"tools", "tool_choice"}:
            raise GridplanError(
                f"the view {TOOLS} sets tools and tool_choice itself; leave them out"
            )
        self.fresh = None
        if args.adaptive:
            selection = _adaptive_selection(args, source)
            self.fresh = FreshTasks(selection, args.split, args.seed or 0, self.view)
            self.parts = [Viewed(selection, self.view, args.n, skip=False)]
        else:
            self.parts = chosen_tasks(args, source, args.reward, args.thinking)
        self.selections = [part.selection for part in self.parts]
        """One for each subset, all of one dataset and graded alike."""

        self._system_prompt = args.system_prompt and _read_system_prompt(args.system_prompt)
        self._shots = args.few_shot
        self._examples = {
            part.selection.subset: Examples(part, self._shots) for part in self.parts if self._shots
        }

    def prefix(self, subset: str, row: Row) -> list[Message]:
        system = [{"role": "system", "content": self._system_prompt}] if self._system_prompt else []
        return system + self._examples[subset].messages(row) if self._shots else system

    def tasks(self, part: Viewed) -> int:
        return 0 if self.fresh else part.count

    def origin(self, selection: Selection) -> dict[str, Any]:
        return self.fresh.origin if self.fresh else selection.origin()

    def settings(self) -> Settings:
        """The run's extent, and all that decides its replies and scores."""
        first, server = self.selections[0], self.server

        def each(values: Sequence[Any]) -> Any:
            return values[0] if len(values) == 1 else values

        prompting = {
            "system_prompt": self._system_prompt,
            "few_shot": self._shots,
            "view": self.view != TEXT and self.view,
            "unviewable": 0 if self.fresh else sum(part.counts[1] for part in self.parts),
            "few_shot_digest": each([it.digest for it in self._examples.values()]),
        }
        tiers = {tier for it in self.selections for tier in it.part.tiers or ()}
        return {
            **self.origin(first),
            "subset": each([it.subset for it in self.selections]),
            "digest": each([self.origin(it)["digest"] for it in self.selections]),
            **Slice(tuple(sorted(tiers)), first.part.difficulty).settings(),
            "hub_name": self._hub_name,
            "tasks": each([self.tasks(part) for part in self.parts]),
            "rollouts": self.rollouts,
            **first.grading(),
            **({"model": self.model, "url": server.url} if server else {"baseline": self.baseline}),
            "sampling": self.sampling,
            **{name: value for name, value in prompting.items() if value},
        }


def _adaptive_selection(args: argparse.Namespace, source: Source) -> Selection:
    [subset, *others] = args.subset or ["ladder"]
    if others or subset == ALL or args.r > 1 or args.skip_unviewable:
        raise GridplanError("--adaptive takes one --subset, and neither -r nor --skip-unviewable")
    # The stored rows serve only as --few-shot examples, so any split will do.
    split = next(iter(source.manifest["subsets"].get(subset) or [DEV]))
    part = read_slice(args.tier, args.difficulty)
    source.entry(subset, split)  # Raises the error for an unknown subset.
    return Selection(source, subset, split, None, 42, args.reward, part, args.thinking)


def _read_system_prompt(path: Path) -> str:
    with open_text(path, MAX_SYSTEM_BYTES) as stream:
        text = stream.read().replace("\r\n", "\n").strip()
    if not text:
        raise GridplanError(f"{path} is empty; write the system prompt in it")
    return text


class Examples:
    """A subset's solved tasks for --few-shot."""

    def __init__(self, viewed: Viewed, shots: int) -> None:
        self._viewed, self._shots = viewed, shots
        self._chats: dict[str, list[Message]] = {}
        self._nearest: dict[tuple[str, str, int], list[Row]] = {}
        source, subset = viewed.selection.source, viewed.selection.subset
        remedy = "leave it out, or put an example in --system-prompt"
        if viewed.view == TOOLS:
            raise GridplanError(
                f"--few-shot takes single turns, and the view {TOOLS} has several; {remedy}"
            )
        has_train = TRAIN in source.manifest["subsets"][subset]
        rows = first_rows(source, subset, TRAIN, CANDIDATES) if has_train else []
        self._train = list(filter(viewed.has, rows))
        if any(has_turns(row["kind"]) for row in self._train):
            raise GridplanError(
                f"--few-shot takes single turns, and {subset} has tasks of several; {remedy}"
            )
        # A task is never its own example.
        available = len(self._train) - (viewed.selection.split == TRAIN)
        if shots > available:
            raise GridplanError(
                f"--few-shot takes its examples from {subset}/train, which offers {available}; "
                "ask for fewer, or build a train split"
            )
        self.digest = source.entry(subset, TRAIN)["digest"]

    def messages(self, row: Row) -> list[Message]:
        """The examples are the first of the task's kind and tier at the nearest difficulty."""
        kind, tier, level = key = row["kind"], row["tier"], row["difficulty"]

        def distance(other: Row) -> tuple[bool, bool, int]:
            return other["kind"] != kind, other["tier"] != tier, abs(other["difficulty"] - level)

        if key not in self._nearest:
            self._nearest[key] = sorted(self._train, key=distance)[: self._shots + 1]
        messages = []
        for example in [it for it in self._nearest[key] if it["id"] != row["id"]][: self._shots]:
            if example["id"] not in self._chats:
                answer = {"role": "assistant", "content": tagged(example["answer"])}
                self._chats[example["id"]] = [*sent_prompt(self._viewed.shown(example)), answer]
            messages += self._chats[example["id"]]
        return messages
