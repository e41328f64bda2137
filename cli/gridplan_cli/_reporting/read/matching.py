"""Joining a file of replies to a dataset's tasks, with neither held in memory."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._data import Source
from gridplan_cli._reporting.read.replies import read_replies
from gridplan_cli._reporting.read.rollouts import Failure, Rollout, Split
from gridplan_cli._reporting.wording import counted, shortened
from gridplan_cli._terminal import printable

MAX_LISTED = 1000
MAX_NAMED = 5


class Matching:
    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self._path, self._sql = path, database.execute
        self._notes: list[str] = []
        self._missing, self._missing_ids = 0, list[str]()
        self._sql("CREATE TABLE replies (id COLLATE NOCASE, line, text)")
        database.executemany(
            "INSERT INTO replies VALUES (?, ?, ?)",
            (
                (printable(name), line, None if text is None else _stored(text))
                for line, name, text in read_replies(path, self._notes)
            ),
        )
        if not self._sql("SELECT 1 FROM replies").fetchone():
            raise GridplanError(f"{path} holds no replies; give an id and a reply for each task")
        self._sql("CREATE INDEX by_id ON replies (id)")
        self._sql("CREATE TABLE matched (id COLLATE NOCASE PRIMARY KEY) WITHOUT ROWID")

    def rollouts(self, source: Source) -> Iterator[Rollout]:
        for subset, split in source.splits():
            entry = source.entry(subset, split)
            data, answered = Split(source.name, subset, split, entry["digest"]), 0
            absent: list[str] = []
            for batch in source.batches(subset, split):
                for index, name in enumerate(batch["id"].to_pylist()):
                    if self._sql("SELECT 1 FROM replies WHERE id = ?", (name,)).fetchone():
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
        if not self._sql("SELECT 1 FROM matched").fetchone():
            count, names = self._unknown()
            raise GridplanError(
                f"no id in {self._path} is a task of {source.label} ({_some(names, count)}); "
                "use the tasks' own ids, or name their dataset with --dataset"
            )

    def findings(self) -> tuple[dict[str, Any], list[str]]:
        """The unknown and the missing ids as figures and as notes, once `rollouts` has ended."""
        count, names = self._unknown()
        note = f"Left out {counted(count, 'id')} that the dataset lacks: {_some(names, count)}"
        missing = {"missing": self._missing, "missing_ids": self._missing_ids}
        return {"unknown": count, "unknown_ids": names, **missing}, self._notes + [note] * (
            count > 0
        )

    def _replies_to(self, row: dict[str, Any], data: Split) -> Iterator[Rollout]:
        # A task that two subsets share is graded in the first.
        if not self._sql("INSERT OR IGNORE INTO matched VALUES (?)", (row["id"],)).rowcount:
            return
        found = self._sql("SELECT rowid, line, text FROM replies WHERE id = ?", (row["id"],))
        for number, line, text in found:
            null = Failure("other_error", "the reply is null")
            reply = null if text is None else text.decode(errors="surrogatepass")
            yield Rollout(str(number), f"{self._path}, line {line}", row, data, reply)

    def _unknown(self) -> tuple[int, list[str]]:
        strangers = "FROM replies WHERE id NOT IN matched"
        [count] = self._sql(f"SELECT count(DISTINCT id) {strangers}").fetchone()
        first = self._sql(
            f"SELECT id {strangers} GROUP BY id ORDER BY min(rowid) LIMIT {MAX_LISTED}"
        )
        return count, [name for [name] in first]


def _stored(text: str) -> bytes:
    """JSON can spell half of a surrogate pair, which SQLite does not take as text."""
    return text.encode(errors="surrogatepass")


def _some(names: list[str], count: int) -> str:
    more = f" and {count - MAX_NAMED:,} more" if count > MAX_NAMED else ""
    return ", ".join(shortened(name, 80) for name in names[:MAX_NAMED]) + more
