"""Joining a file of replies to a dataset's tasks, with only the ids held in memory."""

import json
import pickle
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from gridplan import GridplanError
from gridplan._data.dataset import Source
from gridplan._data.paths import reporting_full_disk
from gridplan._grading.grading import TOOLS, has_turns
from gridplan._grading.outcomes import Failure
from gridplan._grading.registry import rules_of
from gridplan._grading.responses import ModelTurn
from gridplan_builder._tasks.views import present
from gridplan_cli._terminal import printable
from ..wording import counted, shortened
from .attempts import attempts_in, recorded_number
from .replies import ReplyRecord, read_replies
from .rollouts import PENDING, Rollout, SplitOrigin

MAX_LISTED = 1000
MAX_NAMED = 5
MAX_MODELS = 50
_LABELS = ["id", "kind", "tier", "difficulty"]


class RunName(NamedTuple):
    """The replies of one model. A file that `--rows` wrote also names their run."""

    model: str | None
    name: str | None = None


@dataclass
class _Gaps:
    """The tasks to which one model has no reply, in the splits that it has replies to."""

    count: int = 0
    ids: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


Positions = dict[tuple[str, int], list[int]]
"""By tier and level, where in a split the tasks lie to which a model has replies."""


class Matching:
    """The replies wait in `spool` for their tasks, since a pipe cannot be read a second time."""

    def __init__(self, path: Path, spool: IO[bytes]) -> None:
        self._path, self._spool = path, spool
        self._gaps: dict[RunName, _Gaps] = {}
        self._waiting: dict[bytes, list[int]] = {}
        """By id, the offsets in the spool of the replies that are not yet matched to a task."""
        self._counts = Counter[str]()
        for reply in read_replies(path):
            name = printable(reply.id)
            self._waiting.setdefault(_caseless(name), []).append(spool.tell())
            pickle.dump(reply._replace(id=name), spool)
            if reply.model or reply.request is None:
                self._gaps.setdefault(_run_of(reply), _Gaps())
            if len(self._gaps) > MAX_MODELS:
                raise GridplanError(
                    f"{path}, line {reply.line}: the column model has over {MAX_MODELS} values; "
                    "divide the file, or rename the column if it does not name models"
                )
        if not self._waiting:
            raise GridplanError(f"{path} holds no replies; give an id and a reply for each task")
        self._gaps = self._gaps or {RunName(None): _Gaps()}

    @property
    def runs(self) -> list[RunName]:
        """In the order in which the file first names them."""
        return list(self._gaps)

    def rollouts(
        self, source: Source, thinking: bool, ignore_missing: bool
    ) -> Iterator[tuple[RunName, Rollout]]:
        for subset, split in source.splits():
            data = SplitOrigin(source.name, subset, split, source.entry(subset, split)["digest"])
            answered = defaultdict[RunName, Positions](lambda: defaultdict(list))
            start = 0
            for batch in source.batches(subset, split):
                for index, name in enumerate(batch["id"].to_pylist()):
                    if _caseless(name) in self._waiting:
                        row = batch.slice(index, 1).to_pylist()[0]
                        for run, rollout in self._replies_to(row, data, source, thinking):
                            answered[run][row["tier"], row["difficulty"]].append(start + index)
                            yield run, rollout
                start += len(batch)
            for run, own in answered.items():
                # A file of rows lists what its run lacks.
                yield from self._missing(run, own, source, data, ignore_missing or bool(run.name))
        if not self._counts["matched"]:
            count, names = self._unknown()
            raise GridplanError(
                f"no id in {self._path} is a task of {source.label} ({_some(names, count)}); "
                "use the tasks' own ids, or name their dataset with --dataset"
            )
        if self._counts["solutions"] > self._counts["from answer"] / 2:
            raise GridplanError(
                f"{self._path}: the column 'answer' holds the dataset's own solutions; "
                "call the column of the model's replies 'reply'"
            )

    def _missing(
        self, run: RunName, answered: Positions, source: Source, data: SplitOrigin, ignore: bool
    ) -> Iterator[tuple[RunName, Rollout]]:
        """Notes the split's tasks without a reply. Those inside the run's selection are pending.

        The selection is the narrowest `--tier`, `--difficulty` and `-n` that take all its tasks.
        """
        positions = set(chain(*answered.values()))
        size = source.entry(data.subset, data.split)["rows"]
        if not (missing := size - len(positions)):
            return
        tiers, levels = zip(*answered, strict=True)
        lowest, highest, last = min(levels), max(levels), max(positions)
        names, pending = list[str](), 0
        batches = (each.select(_LABELS) for each in source.batches(data.subset, data.split))
        for position, row in enumerate(row for batch in batches for row in batch.to_pylist()):
            if position in positions:
                continue
            if len(names) < MAX_LISTED:
                names.append(row["id"])
            in_slice = row["tier"] in tiers and lowest <= row["difficulty"] <= highest
            if in_slice and position < last and not ignore:
                pending += 1
                key, place = f"{PENDING} {row['id']}", str(self._path)
                yield run, Rollout(key, place, row, data, (), Failure(PENDING), run.model)
        gaps = self._gaps[run]
        gaps.count += missing
        gaps.ids += names
        gaps.notes.append(
            f"The file has no reply to {missing:,} of the {size:,} tasks of "
            f"{data.subset}/{data.split}: {_some(names, missing)}."
        )
        if pending:
            gaps.notes.append(
                f"Of those, {pending:,} lie among the tasks that it has, and may be requests that "
                "failed. If the file is a sample, add --ignore-missing."
            )

    def findings(self, run: RunName) -> tuple[dict[str, Any], list[str]]:
        """The unknown and the missing ids as figures and as notes, once `rollouts` has ended."""
        (count, names), gaps = self._unknown(), self._gaps[run]
        unknown = {"unknown": count, "unknown_ids": names}
        missing = {"missing": gaps.count, "missing_ids": gaps.ids[:MAX_LISTED]}
        notes = list(gaps.notes)
        if self._counts["from answer"]:
            notes.append("The replies were read from the column 'answer'.")
        if unowned := self._counts["unowned"]:
            notes.append(
                f"Left out {counted(unowned, 'failed request')} that every model in the file has "
                "another line for. If they are a further model's, add a field model to them."
            )
        if count:
            notes.append(
                f"Left out {counted(count, 'id')} that the dataset lacks: {_some(names, count)}"
            )
        return unknown | missing, notes

    def _replies_to(
        self, row: dict[str, Any], data: SplitOrigin, source: Source, thinking: bool
    ) -> Iterator[tuple[RunName, Rollout]]:
        offsets = self._waiting.pop(_caseless(row["id"]))
        replies = {offset: self._reply_at(offset) for offset in offsets}
        # A task that two subsets share is graded in the first, unless its record names the other.
        others = source.manifest["subsets"].keys() - {data.subset}
        later = [k for k, it in replies.items() if str(it.recorded.get("subset")) in others]
        if later:
            self._waiting[_caseless(row["id"])] = later
        replies = {offset: it for offset, it in replies.items() if offset not in later}
        for offset, run in self._owners(replies):
            reply = replies[offset]
            self._counts["matched"] += 1
            self._counts["from answer"] += reply.from_answer
            if reply.from_answer and _words(reply.value) == _words(row["answer"]):
                self._counts["solutions"] += 1
            opened = thinking
            if reply.recorded.get("thinking") is not None:
                opened = str(reply.recorded["thinking"]).lower() == "true"
            key = str(offset) if reply.request is None else _request_key(reply)
            attempts = attempts_in(reply, has_turns(row["kind"]), opened)
            for index, attempt in enumerate(attempts):
                rollout = Rollout(
                    key=f"{key} {index}",
                    place=f"{self._path}, line {reply.line}",
                    row=_as_played(row, attempt.turns),
                    data=data,
                    turns=attempt.turns,
                    failure=attempt.failure,
                    model=run.model,
                    reward=recorded_number(reply.recorded, "reward"),
                    thinking=opened,
                    recorded_tokens=attempt.tokens,
                )
                yield run, rollout

    def _owners(self, replies: Mapping[int, ReplyRecord]) -> Iterator[tuple[int, RunName]]:
        """The run of each of a task's replies.

        A batch's failed request names no model. It goes to the one with the fewest replies, among
        those that have none to that request.
        """
        requests = {run: set[str | None]() for run in self._gaps}
        unnamed = {k: it for k, it in replies.items() if not it.model and it.request is not None}
        for offset, reply in replies.items():
            if offset not in unnamed:
                requests[_run_of(reply)].add(reply.request)
                yield offset, _run_of(reply)
        lines = set()
        for offset, reply in unnamed.items():
            most, repeated = max(map(len, requests.values())), _request_key(reply) in lines
            lines.add(_request_key(reply))
            lacking = [run for run, own in requests.items() if reply.request not in own]
            if repeated:
                lacking = [run for run in lacking if len(requests[run]) < most]
            if lacking:
                run = min(lacking, key=lambda each: len(requests[each]))
                requests[run].add(reply.request)
                yield offset, run
            elif RunName(None) in requests:
                yield offset, RunName(None)
            else:
                self._counts["unowned"] += not repeated

    def _unknown(self) -> tuple[int, list[str]]:
        firsts = [offsets[0] for offsets in self._waiting.values()]
        return len(firsts), [reply.id for reply in map(self._reply_at, firsts[:MAX_LISTED])]

    def _reply_at(self, offset: int) -> ReplyRecord:
        self._spool.seek(offset)
        reply: ReplyRecord = pickle.load(self._spool)
        return reply


@contextmanager
def open_replies(path: Path) -> Iterator[Matching]:
    remedy = "free some space, or set TMPDIR to a folder that has some"
    with (
        reporting_full_disk("a temporary file cannot be written", remedy),
        tempfile.TemporaryFile() as spool,
    ):
        yield Matching(path, spool)


def _as_played(row: dict[str, Any], turns: list[ModelTurn]) -> dict[str, Any]:
    """A file does not name its view, but a call of one of the kind's tools shows it."""
    called = {call["name"] for turn in turns for call in turn.tool_calls}
    tools = rules_of(row["kind"]).tools if called else None
    if tools and any(tool.name in called for tool in tools.functions):
        return present(row, TOOLS) | {"view": TOOLS}
    return row


def _run_of(reply: ReplyRecord) -> RunName:
    name = reply.recorded.get("run")
    return RunName(reply.model, str(name) if name else None)


def _request_key(reply: ReplyRecord) -> str:
    """The same for a line of a batch's output that is there twice."""
    return json.dumps([reply.request, reply.value], sort_keys=True, default=str)


def _words(value: object) -> list[str]:
    """The same for an answer however it has been spaced and quoted."""
    return sorted(re.findall(r"\w+", str(value)))


def _caseless(name: str) -> bytes:
    return name.encode().lower()


def _some(names: list[str], count: int) -> str:
    more = f" and {count - MAX_NAMED:,} more" if count > MAX_NAMED else ""
    return ", ".join(shortened(name, 80) for name in names[:MAX_NAMED]) + more
