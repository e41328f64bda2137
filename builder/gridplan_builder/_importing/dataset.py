"""Importing: read every file, solve every task, and write only if nothing is wrong."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from gridplan import GridplanError
from gridplan._data.dataset import open_dataset
from gridplan._data.splits import DEV, TRAIN
from gridplan._grading.grading import Row, read_task
from gridplan_builder._dataset.overwriting import Destination
from gridplan_builder._dataset.writing import write_dataset
from gridplan_builder._generate.mixing import Progress, round_robin
from gridplan_builder._generate.tables import grouped_rows
from gridplan_builder._generate.workers import Workers
from gridplan_builder._importing.formats import read_files
from gridplan_builder._importing.results import (
    Candidate,
    Fault,
    FileWarning,
    Options,
    Origin,
    left_out,
)
from gridplan_builder._importing.scratch import scratch_folder
from gridplan_builder._importing.solving import Solved, solve_all, unpack
from gridplan_builder._tasks.rows import CUSTOM
from gridplan_builder._tasks.splits import fingerprint_of, share_of

MAX_TASKS = 100_000
MAX_FAULTS = 1000
BATCH = 8

_OTHER_PROMPT = (
    "the row's prompt is not kept: it differs from the one that is made again from the spec; "
    "to change a task edit its spec, and to add instructions use `gridplan eval --system-prompt`"
)


class Kept(NamedTuple):
    origin: Origin
    id: str
    tier: str
    kind: str
    split: str
    fingerprint: bytes
    offset: int
    size: int
    """With `offset`, where the row waits in the spool."""


@dataclass
class Import:
    """Call `read`, then `write`."""

    paths: Sequence[Path]
    options: Options
    destination: Destination
    candidates: list[Candidate] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    warnings: list[FileWarning] = field(default_factory=list)
    kept: dict[bytes, Kept] = field(default_factory=dict)
    duplicates: list[tuple[Origin, Kept]] = field(default_factory=list)
    in_release: list[tuple[Kept, str]] = field(default_factory=list)
    """Each with the id of its twin in the release's train split."""

    def read(self, progress: Progress) -> None:
        self.destination.check_manifest(recipe=None)
        for result in read_files(self.paths, self.options):
            if isinstance(result, FileWarning):
                self.warnings.append(result)
            elif isinstance(result, Fault):
                self._add_fault(result)
            elif len(self.candidates) < MAX_TASKS:
                self.candidates.append(result)
                progress("reading", 1)
            else:
                cause = f"an import is limited to {MAX_TASKS:,} tasks; make several datasets"
                self._add_fault(Fault(result.origin, cause))
                raise self._error()

    def write(self, workers: Workers, progress: Progress) -> dict[str, Any]:
        """Returns the manifest."""
        with scratch_folder() as folder, tempfile.TemporaryFile(dir=folder) as spool:
            self._solve(spool, workers, progress)
            if self.faults:
                raise self._error()
            # If the temporary disk is full, that must not be blamed on the dataset's.
            spool.flush()
            self.in_release = list(_in_release(self.kept))
            return write_dataset(
                self.destination.out,
                ((CUSTOM, split, grouped_rows(self._rows(spool, split))) for split in (TRAIN, DEV)),
                licence=self.options.licence,
                overwrite=self.destination.overwrite,
            )

    def _solve(self, spool: IO[bytes], workers: Workers, progress: Progress) -> None:
        waiting = self.candidates
        jobs = ((waiting[first : first + BATCH],) for first in range(0, len(waiting), BATCH))
        results = chain.from_iterable(workers.map(solve_all, jobs))
        unusable, sound_files = list[Fault](), set[Path]()
        for candidate, result in zip(waiting, results, strict=True):
            progress("solving", 1)
            if isinstance(result, Solved):
                sound_files.add(candidate.origin.path)
                self._keep(candidate, result, spool)
            elif candidate.dispensable:
                unusable.append(Fault(candidate.origin, result[0]))
            else:
                for cause in result:
                    self._add_fault(Fault(candidate.origin, cause))
        for fault in unusable:
            if fault.origin.path in sound_files:
                self.warnings.append(left_out(fault))
            else:
                self._add_fault(fault)

    def _keep(self, candidate: Candidate, result: Solved, spool: IO[bytes]) -> None:
        if result.other_prompt:
            self.warnings.append(FileWarning(candidate.origin, _OTHER_PROMPT))
        if result.fingerprint in self.kept:
            self.duplicates.append((candidate.origin, self.kept[result.fingerprint]))
            return
        self.destination.check_task(result.id)
        # The `test` share goes to dev: in train, it could leak a held-out split's tasks.
        train = self.options.by_hash and share_of(result.fingerprint) == TRAIN
        self.kept[result.fingerprint] = Kept(
            candidate.origin,
            result.id,
            candidate.tier,
            candidate.kind,
            TRAIN if train else DEV,
            result.fingerprint,
            spool.tell(),
            spool.write(result.packed),
        )

    def _rows(self, spool: IO[bytes], split: str) -> Iterator[Row]:
        # Files are often sorted by difficulty, so a task's hash takes the place of their order.
        tasks = [
            self.kept[fingerprint]
            for fingerprint in sorted(self.kept)
            if self.kept[fingerprint].split == split
        ]
        for task in _interleaved(tasks, "tier", "kind"):
            spool.seek(task.offset)
            yield unpack(spool.read(task.size))

    def _add_fault(self, fault: Fault) -> None:
        if len(self.faults) == MAX_FAULTS:
            raise self._error(more=True)
        self.faults.append(fault)

    def _error(self, *, more: bool = False) -> GridplanError:
        order = {path: index for index, path in enumerate(self.paths)}
        faults = sorted(
            self.faults, key=lambda each: (order.get(each.origin.path, -1), each.origin.line)
        )
        count = "a fault" if len(faults) == 1 else f"{len(faults):,} faults"
        lines = (f"{origin}: {cause}" for origin, cause in faults)
        heading = f"found {'more than ' if more else ''}{count}, so nothing was written"
        return GridplanError("\n".join((heading, *lines)))


def _interleaved(tasks: list[Kept], *fields: str) -> list[Kept]:
    """An order in which any prefix has each value of the fields in proportion."""
    if not fields:
        return tasks
    groups: dict[str, list[Kept]] = {}
    for task in tasks:
        groups.setdefault(getattr(task, fields[0]), []).append(task)
    parts = [iter(_interleaved(group, *fields[1:])) for group in groups.values()]
    return [next(parts[index]) for index in round_robin([len(group) for group in groups.values()])]


def _in_release(kept: dict[bytes, Kept]) -> Iterator[tuple[Kept, str]]:
    kinds = {task.kind for task in kept.values() if share_of(task.fingerprint) == TRAIN}
    release = open_dataset()
    for subset, split in release.splits() if kinds else ():
        for row in release.rows(subset, split) if split == TRAIN else ():
            if row["kind"] in kinds:
                fingerprint = fingerprint_of(row["kind"], read_task(row).problem)
                if fingerprint in kept:
                    yield kept[fingerprint], row["id"]
