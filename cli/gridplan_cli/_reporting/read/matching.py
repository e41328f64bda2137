"""Joining a file of replies to a dataset's tasks, with only the ids held in memory."""

import errno
import pickle
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from gridplan import GridplanError
from gridplan._data import Source
from gridplan_cli._reporting.read.replies import Reply, read_replies
from gridplan_cli._reporting.read.rollouts import Failure, Rollout, Split
from gridplan_cli._reporting.wording import counted, shortened
from gridplan_cli._terminal import printable

MAX_LISTED = 1000
MAX_NAMED = 5
MAX_MODELS = 50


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
        self._notes: list[str] = []
        self._gaps: dict[str | None, _Gaps] = {}
        self._waiting: dict[bytes, list[int]] = {}
        """By id, where the spool has the replies that have not met their task."""
        for reply in read_replies(path, self._notes):
            name = printable(reply.id)
            self._waiting.setdefault(_caseless(name), []).append(spool.tell())
            pickle.dump(reply._replace(id=name), spool)
            if reply.model not in self._gaps:
                self._gaps[reply.model] = _Gaps()
            if len(self._gaps) > MAX_MODELS:
                raise GridplanError(
                    f"{path}, line {reply.line}: the column model has over {MAX_MODELS} values; "
                    "divide the file, or rename the column if it does not name models"
                )
        if not self._waiting:
            raise GridplanError(f"{path} holds no replies; give an id and a reply for each task")

    @property
    def models(self) -> list[str | None]:
        """In the order in which the file first names them."""
        return list(self._gaps)

    def rollouts(self, source: Source, thinking: bool) -> Iterator[Rollout]:
        for subset, split in source.splits():
            entry = source.entry(subset, split)
            data = Split(source.name, subset, split, entry["digest"])
            answered, absent = Counter[str | None](), {m: list[str]() for m in self._gaps}
            for batch in source.batches(subset, split):
                for index, name in enumerate(batch["id"].to_pylist()):
                    models = set()
                    if self._waiting.get(_caseless(name)):
                        row = batch.slice(index, 1).to_pylist()[0]
                        for rollout in self._replies_to(row, data, thinking):
                            models.add(rollout.model)
                            yield rollout
                        answered.update(models)
                    for model, names in absent.items():
                        if model not in models and len(names) < MAX_LISTED:
                            names.append(name)
            for model, count in answered.items():
                if missing := entry["rows"] - count:
                    gaps = self._gaps[model]
                    gaps.count, gaps.ids = gaps.count + missing, [*gaps.ids, *absent[model]]
                    gaps.notes.append(
                        f"The file has no reply to {missing:,} of the {entry['rows']:,} tasks of "
                        f"{subset}/{split}, which the score leaves out: "
                        f"{_some(absent[model], missing)}"
                    )
        if all(self._waiting.values()):
            count, names = self._unknown()
            raise GridplanError(
                f"no id in {self._path} is a task of {source.label} ({_some(names, count)}); "
                "use the tasks' own ids, or name their dataset with --dataset"
            )

    def findings(self, model: str | None) -> tuple[dict[str, Any], list[str]]:
        """The unknown and the missing ids as figures and as notes, once `rollouts` has ended."""
        (count, names), gaps = self._unknown(), self._gaps[model]
        unknown = {"unknown": count, "unknown_ids": names}
        missing = {"missing": gaps.count, "missing_ids": gaps.ids[:MAX_LISTED]}
        note = f"Left out {counted(count, 'id')} that the dataset lacks: {_some(names, count)}"
        return unknown | missing, [*self._notes, *gaps.notes, *[note] * bool(count)]

    def _replies_to(self, row: dict[str, Any], data: Split, thinking: bool) -> Iterator[Rollout]:
        offsets = self._waiting[_caseless(row["id"])]
        for offset in offsets:
            line, _, said, model = self._reply_at(offset)
            head = str(offset), f"{self._path}, line {line}", row, data
            if isinstance(said, Failure):
                yield Rollout(*head, said, model=model)
            else:
                opened = thinking and not said.reasoning
                last = Rollout(
                    *head, said.text, said.truncated, model, thinking=opened, tokens=said.tokens
                )
                chat = [*said.earlier, said.message()]
                yield last.with_turns(chat, thinking) if said.earlier else last
        # A task that two subsets share is graded in the first.
        offsets.clear()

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
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise GridplanError(
            f"a temporary file cannot be written ({error.strerror}); "
            "free some space, or set TMPDIR to a folder that has some"
        ) from None


def _caseless(name: str) -> bytes:
    return name.encode().lower()


def _some(names: list[str], count: int) -> str:
    more = f" and {count - MAX_NAMED:,} more" if count > MAX_NAMED else ""
    return ", ".join(shortened(name, 80) for name in names[:MAX_NAMED]) + more
