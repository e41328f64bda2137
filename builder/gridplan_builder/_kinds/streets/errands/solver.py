"""The earliest return, by a dynamic program over the set of errands done and the latest place.

Arriving later never helps, so one time for each such state is enough. A beam search, which is the
same program cut to a width, first finds a return to beat. That bound prunes the full program.
"""

from collections.abc import Iterator
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridplan._kinds.streets.errands import HOME, MIDNIGHT, Day
from gridplan_builder._tasks.search import TooLarge

Integers = NDArray[np.integer]

NEVER = 2 * MIDNIGHT + 1
"""Later than any arrival or return."""
BOUNDING_WIDTH = 1000
MAX_STATES = 30_000_000
STATES_A_STEP = 20_000


class Schedule(NamedTuple):
    home: int
    """The minute of return."""
    stops: list[int]


class Layer(NamedTuple):
    """The states after some number of errands, sorted by `done`."""

    done: Integers
    """A bit for each errand."""
    place: Integers
    time: Integers
    """When the errand at that place is finished."""

    def only(self, chosen: Integers | slice) -> "Layer":
        return Layer(self.done[chosen], self.place[chosen], self.time[chosen])


def _parts(layer: Layer) -> Iterator[Layer]:
    """Slices that bound the memory of a step. States with one set of errands stay together."""
    firsts = np.unique(np.searchsorted(layer.done, layer.done[::STATES_A_STEP]))
    return (layer.only(slice(*ends)) for ends in pairwise([*firsts, None]))


class _OverRest:
    """A sum or minimum over the errands not yet done, from a table for each half of the bits."""

    def __init__(self, combine: np.ufunc, values: ArrayLike, neutral: int, initial: int) -> None:
        self._combine = combine
        halves = np.array_split(np.asarray(values), 2)
        self._low_bits = len(halves[0])
        self._tables = []
        for half, empty in zip(halves, (initial, neutral), strict=True):
            table = np.array([empty], np.int32)
            for value in half.tolist():
                table = np.concatenate([combine(table, value), table])
            self._tables.append(table)

    def __call__(self, done: Integers) -> Integers:
        low, high = self._tables
        return np.asarray(self._combine(low[done & len(low) - 1], high[done >> self._low_bits]))


class Timetable:
    """A day as arrays."""

    def __init__(self, day: Day) -> None:
        self.day = day
        self.has_cut = False
        """Whether a beam has dropped any state. If not, its result is proved."""
        self.travel = np.array(day.travel, np.int16)
        self.places = [np.array(day.places_of(errand.category)) for errand in day.errands]
        self.finish = np.full((len(day.places), NEVER + 1), NEVER, np.int16)
        """By place and minute of arrival, when its errand is finished."""
        for place, index in day.errand_at.items():
            errand = day.errands[index]
            first, last = errand.start or (0, MIDNIGHT)
            for opens, closes in reversed(day.places[place].open):
                earliest, latest = max(opens, first), min(last, closes - errand.minutes)
                if earliest <= latest:
                    starts = np.maximum(np.arange(latest + 1), earliest)
                    self.finish[place, : latest + 1] = starts + errand.minutes
        self.needs = [0] * len(day.errands)
        """For each errand, a bit for each that must come before it."""
        for first, second in day.before:
            self.needs[second] |= 1 << first
        # For each errand, the least travel to its places from any other place.
        least = [int(np.delete(self.travel, own, axis=0)[:, own].min()) for own in self.places]
        minutes = [errand.minutes + way for errand, way in zip(day.errands, least, strict=True)]
        last_arrivals = [(self.finish[places] < NEVER).sum(1).max() - 1 for places in self.places]
        way_home = self.travel[list(day.errand_at), HOME].min()
        self._minutes_left = _OverRest(np.add, minutes, 0, way_home)
        """A lower bound on the time that a set of errands leaves to spend."""
        self._deadline = _OverRest(
            np.minimum, np.subtract(last_arrivals, least), MIDNIGHT, MIDNIGHT
        )
        """The last minute at which no remaining errand is yet out of reach."""

    def search(
        self, to_beat: int = NEVER, width: int | None = None, rng: Random | None = None
    ) -> Schedule | None:
        """The best schedule that is home before `to_beat`. A `width` makes it a beam search."""
        layers = [Layer(np.array([0], np.int32), np.array([HOME]), np.array([self.day.leave]))]
        states = 0
        for _ in self.day.errands:
            parts = [self._successors(part, to_beat) for part in _parts(layers[-1])]
            layer = Layer(*map(np.concatenate, zip(*parts, strict=True)))
            if not len(layer.done):
                return None
            if (states := states + len(layer.done)) > MAX_STATES:
                raise TooLarge(MAX_STATES, "states")
            if width and len(layer.done) > width:
                layer = self._best(layer, width, rng)
                self.has_cut = True
            layers.append(layer.only(np.argsort(layer.done, kind="stable")))
        returns = layers[-1].time + self.travel[layers[-1].place, HOME]
        best = int(returns.argmin())
        if returns[best] >= to_beat:
            return None
        return Schedule(int(returns[best]), self._stops(layers, best))

    def _successors(self, layer: Layer, to_beat: int) -> Layer:
        firsts = np.flatnonzero(np.diff(layer.done, prepend=-1))
        sets = layer.done[firsts]
        arrivals = np.minimum.reduceat(layer.time[:, None] + self.travel[layer.place], firsts)
        found = []
        for errand, (places, needs) in enumerate(zip(self.places, self.needs, strict=True)):
            rows = np.flatnonzero(sets & (needs | 1 << errand) == needs)
            done = sets[rows] | 1 << errand
            times = self.finish[places, arrivals[rows[:, None], places]]
            latest = np.minimum(self._deadline(done), to_beat - 1 - self._minutes_left(done))
            row, column = np.nonzero(times <= latest[:, None])
            found.append((done[row], places[column].astype(np.uint8), times[row, column]))
        return Layer(*map(np.concatenate, zip(*found, strict=True)))

    def _best(self, layer: Layer, width: int, rng: Random | None) -> Layer:
        ranks = (layer.time + self._minutes_left(layer.done)).astype(float)
        if rng:
            ranks += np.frombuffer(rng.randbytes(len(ranks)), np.uint8) / 256
        return layer.only(np.argsort(ranks, kind="stable")[:width])

    def _stops(self, layers: list[Layer], index: int) -> list[int]:
        """Walks back from a state of the last layer."""
        stops: list[int] = []
        for layer, previous in zip(layers[:0:-1], layers[-2::-1], strict=True):
            place = int(layer.place[index])
            stops.insert(0, place)
            rows = np.flatnonzero(
                previous.done == layer.done[index] ^ 1 << self.day.errand_at[place]
            )
            index = rows[(previous.time[rows] + self.travel[previous.place[rows], place]).argmin()]
        return stops


def best_schedule(day: Day) -> Schedule | None:
    timetable = Timetable(day)
    bound = timetable.search(width=BOUNDING_WIDTH)
    if not timetable.has_cut:
        return bound
    return timetable.search(bound.home if bound else NEVER) or bound
