"""Joining a file of replies to a dataset's tasks, with only the ids held in memory."""

import errno
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from gridplan import GridplanError
from gridplan._data import Source
from gridplan_cli._reporting.read.replies import read_replies
from gridplan_cli._reporting.read.rollouts import Failure, Rollout, Split
from gridplan_cli._reporting.wording import counted, shortened
from gridplan_cli._terminal import printable

MAX_LISTED = 1000
MAX_NAMED = 5


class Matching:
    """The replies wait in `spool` for their tasks, since a pipe cannot be read a second time."""

    def __init__(self, path: Path, spool: IO[bytes]) -> None:
        self._path, self._spool = path, spool
        self._notes: list[str] = []
        self._missing, self._missing_ids = 0, list[str]()
        self._waiting: dict[bytes, list[int]] = {}
        """By id, where the spool has the replies that have not met their task."""
        for line, given, text in read_replies(path, self._notes):
            name = printable(given)
            self._waiting.setdefault(_caseless(name), []).append(spool.tell())
            pickle.dump((line, name, text), spool)
        if not self._waiting:
            raise GridplanError(f"{path} holds no replies; give an id and a reply for each task")

    def rollouts(self, source: Source) -> Iterator[Rollout]:
        for subset, split in source.splits():
            entry = source.entry(subset, split)
            data, answered = Split(source.name, subset, split, entry["digest"]), 0
            absent: list[str] = []
            for batch in source.batches(subset, split):
                for index, name in enumerate(batch["id"].to_pylist()):
                    if _caseless(name) in self._waiting:
                        answered += 1
                        yield from self._replies_to(batch.slice(index, 1).to_pylist()[0], data)
                    elif len(absent) < MAX_LISTED:
                        absent.append(name)
            if answered and (missing := entry["rows"] - answered):
                self._missing += missing
                self._missing_ids = [*self._missing_ids, *absent][:MAX_LISTED]
                self._notes.append(
                    f"The file has no reply to {missing:,} of the {entry['rows']:,} tasks of "
                    f"{subset}/{split}, which the score leaves out: {_some(absent, missing)}"
                )
        if all(self._waiting.values()):
            count, names = self._unknown()
            raise GridplanError(
                f"no id in {self._path} is a task of {source.label} ({_some(names, count)}); "
                "use the tasks' own ids, or name their dataset with --dataset"
            )

    def findings(self) -> tuple[dict[str, Any], list[str]]:
        """The unknown and the missing ids as figures and as notes, once `rollouts` has ended."""
        count, names = self._unknown()
        unknown = {"unknown": count, "unknown_ids": names}
        missing = {"missing": self._missing, "missing_ids": self._missing_ids}
        note = f"Left out {counted(count, 'id')} that the dataset lacks: {_some(names, count)}"
        return unknown | missing, [*self._notes, note] if count else self._notes

    def _replies_to(self, row: dict[str, Any], data: Split) -> Iterator[Rollout]:
        offsets = self._waiting[_caseless(row["id"])]
        for offset in offsets:
            line, _, text = self._reply_at(offset)
            reply = Failure("other_error", "the reply is null") if text is None else text
            yield Rollout(str(offset), f"{self._path}, line {line}", row, data, reply)
        # A task that two subsets share is graded in the first.
        offsets.clear()

    def _unknown(self) -> tuple[int, list[str]]:
        firsts = [offsets[0] for offsets in self._waiting.values() if offsets]
        return len(firsts), [name for _, name, _ in map(self._reply_at, firsts[:MAX_LISTED])]

    def _reply_at(self, offset: int) -> tuple[int, str, str | None]:
        self._spool.seek(offset)
        line, name, text = pickle.load(self._spool)
        return line, name, text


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
