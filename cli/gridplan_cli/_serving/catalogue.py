"""Finding the task that a reset asks for, in a dataset or in the stream."""

import asyncio
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from gridplan import GridplanError
from gridplan._data.dataset import Source
from gridplan._data.selection import Selection
from gridplan._data.slices import Slice, read_slice
from gridplan._data.splits import TRAIN
from gridplan._data.tasks import as_dataset
from gridplan._data.views import IMAGES, TEXT, stored_image
from gridplan._grading.grading import Row, read_task
from gridplan._grading.rules import Task
from gridplan_builder import stream
from gridplan_builder._sampling.subsets import SUBSETS
from gridplan_builder._tasks.views import checked_view, present, view_gap
from gridplan_schema._validation import unknown

DEFAULT_SUBSET = "ladder"
MAX_KEPT_POSITIONS = 2**14
MAX_KEPT_TASKS = 2048
MAX_KEPT_CHARACTERS = 2**23


class BadRequest(GridplanError):
    """The only error whose message reaches a client. Others may quote a row's hidden columns."""


class Reset(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    subset: str | None = None
    split: str | None = None
    index: int | None = Field(None, ge=0, lt=2**53)
    stream: bool = False
    seed: int | None = Field(None, ge=0, lt=2**64)
    tiers: list[str] | str | None = None
    difficulty: list[int] | int | None = None
    view: str | None = None
    episode_id: str | None = Field(None, max_length=255)


class TaskKey(NamedTuple):
    """All that decides a task."""

    subset: str
    split: str
    part: Slice
    view: str
    stream_seed: int | None
    position: int
    wraps: bool
    """Whether a position past the end starts again from the first task."""


class Found(NamedTuple):
    row: Row
    view: str
    task: Task[Any]


class Catalogue:
    """Shared by all clients. It keeps recent tasks, since a group of rollouts asks for the same."""

    def __init__(self, source: Source, view: str | None) -> None:
        self._source = source
        self._view = view or source.view
        # A client chooses the slices, so both their number and their size are bounded here.
        self._positions = lru_cache(MAX_KEPT_POSITIONS)(lambda subset, split, part_hash: count())
        self._selection = lru_cache(maxsize=32)(self._load)
        self._kept: dict[TaskKey, Found] = {}
        self._characters = 0
        # Drawing can take seconds, so the stream does not hold the dataset up.
        self._locks = {is_stream: asyncio.Lock() for is_stream in (False, True)}

    async def find(self, asked: Reset) -> Found:
        key = self._key(asked)
        if key not in self._kept:
            async with self._locks[asked.stream]:
                if key not in self._kept:
                    self._keep(key, await asyncio.to_thread(self._read, key))
        return self._kept[key]

    def _key(self, asked: Reset) -> TaskKey:
        with _blaming_the_client():
            view = checked_view(asked.view or self._view)
            part = read_slice(asked.tiers, asked.difficulty)
        if asked.stream:
            subset = _choice("subset", asked.subset, DEFAULT_SUBSET, SUBSETS)
            split = _choice("split", asked.split, TRAIN, [TRAIN])
            seed, position = asked.seed or 0, asked.index
        else:
            subsets = self._source.manifest["subsets"]
            subset = _choice("subset", asked.subset, DEFAULT_SUBSET, subsets)
            split = _choice("split", asked.split, TRAIN, subsets[subset])
            seed, position = None, asked.seed if asked.index is None else asked.index
        if position is None:
            # A stream's slices share one position, or those that overlap would repeat rows.
            position = next(self._positions(subset, split, None if asked.stream else hash(part)))
        return TaskKey(subset, split, part, view, seed, position, wraps=asked.index is None)

    def _keep(self, key: TaskKey, found: Found) -> None:
        while self._kept and (
            len(self._kept) >= MAX_KEPT_TASKS or self._characters > MAX_KEPT_CHARACTERS
        ):
            self._characters -= _size(self._kept.pop(next(iter(self._kept))))
        self._kept[key] = found
        self._characters += _size(found)

    def _read(self, key: TaskKey) -> Found:
        subset, split, part, view, seed, position, wraps = key
        if seed is None:
            tasks = self._selection(subset, split, part)
            if position >= len(tasks) and not wraps:
                raise BadRequest(f"index is {position}, but there are {len(tasks):,} such tasks")
            row, stored_view = tasks[position % len(tasks)], self._source.view
        else:
            with _blaming_the_client():
                rows = stream(subset, part.tiers, part.difficulty, seed, position)
            row, stored_view = next(rows), TEXT
        if view != stored_view:
            if gap := view_gap(row, view):
                raise BadRequest(f"this task has no {view} view: {gap.reason}")
            row = present(row, view)
        if IMAGES in row:
            row[IMAGES] = list(map(stored_image, row[IMAGES]))
        return Found(row, view, read_task(row))

    def _load(self, subset: str, split: str, part: Slice) -> Any:
        with _blaming_the_client():
            self._source.positions(subset, split, part)
        return as_dataset(Selection(self._source, subset, split, None, 42, "success", part))


def _size(found: Found) -> int:
    """The prompt and the parsed problem grow with the spec."""
    return len(found.row["spec"]) + sum(len(it["bytes"]) for it in found.row.get(IMAGES, ()))


def _choice(what: str, name: str | None, default: str, known: Collection[str]) -> str:
    if name is None:
        return default if default in known else next(iter(known))
    if name not in known:
        raise BadRequest(unknown(what, name, known))
    return name


@contextmanager
def _blaming_the_client() -> Iterator[None]:
    """For calls that check a selection, and read no task."""
    try:
        yield
    except GridplanError as error:
        raise BadRequest(str(error)) from None
