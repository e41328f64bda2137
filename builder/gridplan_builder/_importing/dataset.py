"""Importing: read every file, solve every task in workers, and write only if all went well."""

import json
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from gridplan import GridplanError, TaskError
from gridplan._data.dataset import open_dataset
from gridplan._data.paths import scratch_folder
from gridplan._data.splits import DEV, TRAIN
from gridplan._grading.grading import Row, own_answer_error, read_task
from gridplan_builder._dataset.card import Terms
from gridplan_builder._dataset.staging import Destination
from gridplan_builder._dataset.writing import write_dataset
from gridplan_builder._files.text import FileError, FileWarning, Origin
from gridplan_builder._generate.mixing import Progress, round_robin
from gridplan_builder._generate.tables import grouped_rows
from gridplan_builder._generate.workers import Workers
from gridplan_builder._tasks.maker import maker_of
from gridplan_builder._tasks.rows import CUSTOM, fingerprint_of, read_spec, share_of, solved_row
from .formats import read_files
from .results import TOO_DEEP, Candidate, Options, left_out, prompt_hash

MAX_TASKS = 100_000
MAX_ERRORS = 1000
BATCH = 8

_OTHER_PROMPT = (
    "the row's prompt is not kept: it differs from the one that is made again from the spec; "
    "to change a task edit its spec, and to add instructions use `gridplan eval --system-prompt`"
)


class Solved(NamedTuple):
    id: str
    fingerprint: bytes
    packed: bytes
    """The row, compressed: it holds its map twice, as the spec and in the prompt."""
    other_prompt: bool
    """Whether the file gave a prompt that differs from the row's."""
    from_osm: bool


def solve_all(candidates: Sequence[Candidate]) -> list[Solved | list[str]]:
    """For each candidate, its row or its error messages. This runs in the worker processes."""
    results: list[Solved | list[str]] = []
    for candidate in candidates:
        try:
            results.append(_solve(candidate))
        except TaskError as error:
            results.append(str(error).splitlines())
    return results


def _solve(candidate: Candidate) -> Solved:
    kind, spec = candidate.kind, candidate.spec
    maker = maker_of(kind)
    if isinstance(spec, str):
        try:
            spec = json.loads(spec)
        except RecursionError:
            raise TaskError(TOO_DEEP) from None
        except ValueError:
            raise TaskError("spec is text that is not valid JSON; give an object") from None
    spec, problem = read_spec(kind, spec)
    best = maker.solve(problem)
    if candidate.check_optimum and (cause := candidate.check_optimum(best.optimum)):
        raise TaskError(cause)
    difficulty = candidate.difficulty or maker.difficulty(problem, best)
    row = solved_row(kind, candidate.tier, difficulty, None, spec, problem, best)
    if failure := own_answer_error(row):
        raise TaskError(
            f"the grader rejects the solver's answer ({failure}); leave the task out, "
            "and report this as a bug"
        )
    packed = zlib.compress(json.dumps(row).encode(), 1)
    other_prompt = bool(candidate.prompt) and candidate.prompt != prompt_hash(row["prompt"])
    # By its spec, a town keeps its credit when its row is imported again.
    from_osm = candidate.from_osm or "osm_ids" in spec
    return Solved(row["id"], fingerprint_of(kind, problem), packed, other_prompt, from_osm)


class KeptTask(NamedTuple):
    origin: Origin
    id: str
    tier: str
    kind: str
    split: str
    offset: int
    size: int
    """With `offset`, the position of the row in the temporary file."""


@dataclass
class Import:
    """Call `read`, then `write`."""

    paths: Sequence[Path]
    options: Options
    destination: Destination
    candidates: list[Candidate] = field(default_factory=list)
    errors: list[FileError] = field(default_factory=list)
    warnings: list[FileWarning] = field(default_factory=list)
    kept: dict[bytes, KeptTask] = field(default_factory=dict)
    duplicates: list[tuple[Origin, KeptTask]] = field(default_factory=list)
    in_release: list[tuple[KeptTask, str]] = field(default_factory=list)
    """Each with the id of the same task in the release's train split."""
    from_osm: bool = False

    def read(self, progress: Progress) -> None:
        self.destination.check_manifest(recipe=None)
        for result in read_files(self.paths, self.options):
            if isinstance(result, FileWarning):
                self.warnings.append(result)
            elif isinstance(result, FileError):
                self._add_error(result)
            elif len(self.candidates) < MAX_TASKS:
                self.candidates.append(result)
                progress("reading", 1)
            else:
                cause = f"an import is limited to {MAX_TASKS:,} tasks; make several datasets"
                self._add_error(FileError(result.origin, cause))
                raise self._failure()

    def write(self, workers: Workers, progress: Progress) -> dict[str, Any]:
        """Returns the manifest."""
        with scratch_folder() as folder, tempfile.TemporaryFile(dir=folder) as spool:
            self._solve(spool, workers, progress)
            if self.errors:
                raise self._failure()
            # Flushing here reports a full temporary disk before the dataset's disk is written.
            spool.flush()
            self.in_release = list(_in_release(self.kept))
            return write_dataset(
                self.destination.out,
                ((CUSTOM, split, grouped_rows(self._rows(spool, split))) for split in (TRAIN, DEV)),
                terms=Terms(self.options.license, self.from_osm),
                overwrite=self.destination.overwrite,
            )

    def _solve(self, spool: IO[bytes], workers: Workers, progress: Progress) -> None:
        starts = range(0, len(self.candidates), BATCH)
        jobs = ((self.candidates[start : start + BATCH],) for start in starts)
        results = chain.from_iterable(workers.map(solve_all, jobs))
        unusable: list[FileError] = []
        valid_files = set()
        for candidate, result in zip(self.candidates, results, strict=True):
            progress("solving", 1)
            if isinstance(result, Solved):
                valid_files.add(candidate.origin.path)
                self._keep(candidate, result, spool)
            elif candidate.skippable:
                unusable.append(FileError(candidate.origin, result[0]))
            else:
                for cause in result:
                    self._add_error(FileError(candidate.origin, cause))
        for error in unusable:
            if error.origin.path in valid_files:
                self.warnings.append(left_out(error))
            else:
                self._add_error(error)

    def _keep(self, candidate: Candidate, result: Solved, spool: IO[bytes]) -> None:
        if result.other_prompt:
            self.warnings.append(FileWarning(candidate.origin, _OTHER_PROMPT))
        if result.fingerprint in self.kept:
            self.duplicates.append((candidate.origin, self.kept[result.fingerprint]))
            return
        self.destination.check_task(result.id)
        self.from_osm |= result.from_osm
        # The `test` share goes to dev: in train, it could leak a held-out split's tasks.
        train = self.options.split == "hash" and share_of(result.fingerprint) == TRAIN
        split = TRAIN if train else DEV
        offset = spool.tell()
        size = spool.write(result.packed)
        self.kept[result.fingerprint] = KeptTask(
            candidate.origin, result.id, candidate.tier, candidate.kind, split, offset, size
        )

    def _rows(self, spool: IO[bytes], split: str) -> Iterator[Row]:
        # Files are often sorted by difficulty. Sorting by fingerprint shuffles their tasks.
        tasks = [task for _, task in sorted(self.kept.items()) if task.split == split]
        for task in _interleaved(tasks, "tier", "kind"):
            spool.seek(task.offset)
            yield json.loads(zlib.decompress(spool.read(task.size)))

    def _add_error(self, error: FileError) -> None:
        if len(self.errors) == MAX_ERRORS:
            raise self._failure(more=True)
        self.errors.append(error)

    def _failure(self, *, more: bool = False) -> GridplanError:
        order = {path: index for index, path in enumerate(self.paths)}
        self.errors.sort(key=lambda error: (order.get(error.origin.path, -1), error.origin.line))
        count = "an error" if len(self.errors) == 1 else f"{len(self.errors):,} errors"
        heading = f"found {'more than ' if more else ''}{count}, so nothing was written"
        return GridplanError("\n".join((heading, *map(str, self.errors))))


def _interleaved(tasks: list[KeptTask], *fields: str) -> list[KeptTask]:
    """An order in which any prefix has each value of the fields in proportion."""
    if not fields:
        return tasks
    groups: dict[str, list[KeptTask]] = {}
    for task in tasks:
        groups.setdefault(getattr(task, fields[0]), []).append(task)
    parts = [iter(_interleaved(group, *fields[1:])) for group in groups.values()]
    return [next(parts[index]) for index in round_robin([len(group) for group in groups.values()])]


def _in_release(kept: dict[bytes, KeptTask]) -> Iterator[tuple[KeptTask, str]]:
    kinds = {task.kind for fingerprint, task in kept.items() if share_of(fingerprint) == TRAIN}
    if not kinds:
        return
    release = open_dataset()
    parts = (release.rows(subset, split) for subset, split in release.splits() if split == TRAIN)
    for row in chain.from_iterable(parts):
        if row["kind"] in kinds:
            fingerprint = fingerprint_of(row["kind"], read_task(row).problem)
            if fingerprint in kept:
                yield kept[fingerprint], row["id"]
