"""Joining a file of replies to a dataset's tasks, with only the ids held in memory."""

import json
import pickle
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import IO, Any, NamedTuple

from gridplan import GridplanError
from gridplan._data.dataset import Source
from gridplan._data.paths import NO_SPACE
from gridplan._grading.grading import has_turns
from gridplan_cli._reporting.read.attempts import attempts_in, recorded_number
from gridplan_cli._reporting.read.replies import Reply, read_replies
from gridplan_cli._reporting.read.rollouts import Rollout, Split
from gridplan_cli._reporting.wording import counted, shortened
from gridplan_cli._terminal import printable

MAX_LISTED = 1000
MAX_NAMED = 5
MAX_MODELS = 50


class Run(NamedTuple):
    """The replies of one model. A file that `--rows` wrote also names their run."""

    model: str | None
    name: str | None = None


@dataclass
class _Gaps:
    """The tasks to which one model has no reply, in the splits that it has replies to."""

    count: int = 0
    ids: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Matching:
    """The replies wait in `spool` for their tasks, since a pipe cannot be read a second time."""

    def __init__(self, path: Path, spool: IO[bytes]) -> None:
        self._path, self._spool = path, spool
        self._gaps: dict[Run, _Gaps] = {}
        self._waiting: dict[bytes, list[int]] = {}
        """By id, where the spool has the replies that have not met their task."""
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
        self._gaps = self._gaps or {Run(None): _Gaps()}

    @property
    def runs(self) -> list[Run]:
        """In the order in which the file first names them."""
        return list(self._gaps)

    def rollouts(self, source: Source, thinking: bool) -> Iterator[tuple[Run, Rollout]]:
        for subset, split in source.splits():
            entry = source.entry(subset, split)
            data = Split(source.name, subset, split, entry["digest"])
            answered, absent = Counter[Run](), {run: list[str]() for run in self._gaps}
            for batch in source.batches(subset, split):
                for index, name in enumerate(batch["id"].to_pylist()):
                    runs = set()
                    if self._waiting.get(_caseless(name)):
                        row = batch.slice(index, 1).to_pylist()[0]
                        for run, rollout in self._replies_to(row, data, source, thinking):
                            runs.add(run)
                            yield run, rollout
                        answered.update(runs)
                    for run, names in absent.items():
                        if run not in runs and len(names) < MAX_LISTED:
                            names.append(name)
            for run, count in answered.items():
                if missing := entry["rows"] - count:
                    gaps = self._gaps[run]
                    gaps.count, gaps.ids = gaps.count + missing, [*gaps.ids, *absent[run]]
                    gaps.notes.append(
                        f"The file has no reply to {missing:,} of the {entry['rows']:,} tasks of "
                        f"{subset}/{split}, which the score leaves out: "
                        f"{_some(absent[run], missing)}"
                    )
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

    def findings(self, run: Run) -> tuple[dict[str, Any], list[str]]:
        """The unknown and the missing ids as figures and as notes, once `rollouts` has ended."""
        (count, names), gaps = self._unknown(), self._gaps[run]
        unknown = {"unknown": count, "unknown_ids": names}
        missing = {"missing": gaps.count, "missing_ids": gaps.ids[:MAX_LISTED]}
        notes = list(gaps.notes)
        if self._counts["from answer"]:
            notes.append("The replies were read from the column 'answer'.")
        if count:
            notes.append(
                f"Left out {counted(count, 'id')} that the dataset lacks: {_some(names, count)}"
            )
        return unknown | missing, notes

    def _replies_to(
        self, row: dict[str, Any], data: Split, source: Source, thinking: bool
    ) -> Iterator[tuple[Run, Rollout]]:
        offsets = self._waiting[_caseless(row["id"])]
        replies = {offset: self._reply_at(offset) for offset in offsets}
        # A task that two subsets share is graded in the first, unless its record names the other.
        others = source.manifest["subsets"].keys() - {data.subset}
        offsets[:] = [k for k, it in replies.items() if str(it.recorded.get("subset")) in others]
        for offset, reply in replies.items():
            if offset in offsets:
                continue
            self._counts["matched"] += 1
            self._counts["from answer"] += reply.from_answer
            self._counts["solutions"] += reply.from_answer and _is_solution(reply.value, row)
            opened = thinking
            if reply.recorded.get("thinking") is not None:
                opened = str(reply.recorded["thinking"]).lower() == "true"
            key = str(offset) if reply.request is None else _request_key(reply)
            attempts = attempts_in(reply, has_turns(row["kind"]), opened)
            for run, (index, attempt) in product(self._owners(reply, replies), enumerate(attempts)):
                yield (
                    run,
                    Rollout(
                        key=f"{key} {index}",
                        place=f"{self._path}, line {reply.line}",
                        row=row,
                        data=data,
                        turns=attempt.turns,
                        failure=attempt.failure,
                        model=run.model,
                        reward=recorded_number(reply.recorded, "reward"),
                        thinking=opened,
                        recorded_tokens=attempt.tokens,
                    ),
                )

    def _owners(self, reply: Reply, to_the_task: Mapping[int, Reply]) -> list[Run]:
        """A batch's failed request names no model, so it goes to those that lack its reply."""
        if reply.model or reply.request is None:
            return [_run_of(reply)]
        answers = [it for it in to_the_task.values() if it.model]
        same_request = [it for it in answers if it.request == reply.request]
        if same_request or len(self._gaps) == 1:
            answers = same_request
        return [run for run in self._gaps if run not in map(_run_of, answers)]

    def _unknown(self) -> tuple[int, list[str]]:
        firsts = [offsets[0] for offsets in self._waiting.values() if offsets]
        return len(firsts), [reply.id for reply in map(self._reply_at, firsts[:MAX_LISTED])]

    def _reply_at(self, offset: int) -> Reply:
        self._spool.seek(offset)
        reply: Reply = pickle.load(self._spool)
        return reply


@contextmanager
def open_replies(path: Path) -> Iterator[Matching]:
    try:
        with tempfile.TemporaryFile() as spool:
            yield Matching(path, spool)
    except OSError as error:
        if error.errno not in NO_SPACE:
            raise
        raise GridplanError(
            f"a temporary file cannot be written ({error.strerror}); "
            "free some space, or set TMPDIR to a folder that has some"
        ) from None


def _run_of(reply: Reply) -> Run:
    name = reply.recorded.get("run")
    return Run(reply.model, str(name) if name else None)


def _request_key(reply: Reply) -> str:
    """The same for a line of a batch's output that is there twice."""
    return json.dumps([reply.request, reply.value], sort_keys=True, default=str)


def _is_solution(value: object, row: dict[str, Any]) -> bool:
    """Whether it is the row's `answer`, however it has been spaced and quoted."""
    return _bare(value) == _bare(row["answer"])


def _bare(value: object) -> list[str]:
    return sorted(re.findall(r"\w+", str(value)))


def _caseless(name: str) -> bytes:
    return name.encode().lower()


def _some(names: list[str], count: int) -> str:
    more = f" and {count - MAX_NAMED:,} more" if count > MAX_NAMED else ""
    return ", ".join(shortened(name, 80) for name in names[:MAX_NAMED]) + more
