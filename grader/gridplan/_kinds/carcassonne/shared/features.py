"""Cities, roads, farms and cloisters across tiles, and what one more tile does to them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gridplan._grading.answers import Cell
from .layout import Layout
from .tiles import CITY, CLOISTER, FIELD, Segment, Tile

Part = tuple[Cell, int]
"""A segment on the board: its cell, and its place among the tile's segments."""

_AROUND = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1)]


@dataclass(slots=True, eq=False)
class Feature:
    """Connected segments. Boards share features, so one never changes once a board holds it."""

    kind: str
    parts: list[Part]
    counted: set[Cell | Part]
    """What scores, once each: a road's tiles, a city's tiles and pennants, the tiles on and around
    a cloister, or a farm's completed cities, each by its first part."""
    ends: int
    """Sides that lead to an empty cell, or the empty cells around a cloister."""

    @property
    def completed(self) -> bool:
        return self.ends == 0 and self.kind != FIELD

    @property
    def points(self) -> int:
        """What it scores: now if it is completed, and otherwise at the end."""
        if self.kind == FIELD:
            return 3 * len(self.counted)
        return len(self.counted) * (2 if self.kind == CITY and self.ends == 0 else 1)

    def copy(self) -> "Feature":
        return Feature(self.kind, self.parts, set(self.counted), self.ends)


class Change(NamedTuple):
    """What placing a tile would do."""

    cell: Cell
    tile: Tile
    own: list[Feature]
    """The feature that each of the tile's segments would belong to."""
    became: dict[Feature, Feature]
    """Each feature of the board that would change, and what it would become."""


class TileBoard(dict[Part, Feature]):
    """Maps each part to its feature. Features are traced lazily, since grading needs few."""

    def __init__(self, layout: Layout, tiles: Mapping[Cell, Tile], cloisters: list[Part]) -> None:
        self.layout, self.tiles, self.cloisters = layout, tiles, cloisters

    def __missing__(self, start: Part) -> Feature:
        tiles = self.tiles
        feature, seen = self._alone(start, tiles[start[0]].segments[start[1]]), {start}
        for part in feature.parts:
            cell, index = part
            segment = tiles[cell].segments[index]
            if feature.kind == FIELD:
                for each in segment.beside:
                    if (city := self[cell, each]).ends == 0:
                        feature.counted.add(city.parts[0])
            else:
                feature.counted.update((cell, part) if segment.pennant else (cell,))
            for down, right, port in segment.exits:
                there = cell[0] + down, cell[1] + right
                if (other := tiles.get(there)) is None:
                    feature.ends += 1
                elif (met := (there, other.at[port])) not in seen:
                    seen.add(met)
                    feature.parts.append(met)
        # Threads that grade one row share its board, and must all end up with the same object.
        feature = self.setdefault(min(seen), feature)
        self.update(dict.fromkeys(seen, feature))
        return feature

    def change(self, cell: Cell, tile: Tile) -> Change:
        """The effect of a tile that fits the cell. The board stays as it is."""
        (row, column), tiles = cell, self.tiles
        own: list[Feature] = []
        became: dict[Feature, Feature] = {}
        for index, segment in enumerate(tile.segments):
            feature = self._alone((cell, index), segment)
            for down, right, port in segment.exits:
                if (other := tiles.get(there := (row + down, column + right))) is None:
                    feature.ends += 1
                    continue
                feature.ends -= 1
                old = self[there, other.at[port]]
                if (met := became.get(old, old)) is feature:
                    continue
                feature.parts += met.parts
                feature.counted |= met.counted
                feature.ends += met.ends
                became[old] = feature
                if met is not old:
                    # An earlier segment of this tile joined it too, so the two are one feature.
                    own = [feature if each is met else each for each in own]
                    became = {key: feature if new is met else new for key, new in became.items()}
            own.append(feature)
        change = Change(cell, tile, own, became)
        for feature in own:
            if feature.ends == 0 and feature.kind == CITY:
                self._count_for_farms(change, feature)
        for part in self.cloisters:
            if abs(part[0][0] - row) <= 1 and abs(part[0][1] - column) <= 1:
                cloister = became[self[part]] = self[part].copy()
                cloister.counted.add(cell)
                cloister.ends -= 1
        return change

    def after(self, change: Change) -> "TileBoard":
        cell, tile = change.cell, change.tile
        board = TileBoard(
            self.layout.adding(cell, tile.edges),
            {**self.tiles, cell: tile},
            self.cloisters + cloisters_of({cell: tile}),
        )
        board.update(self)
        for feature in {*change.own, *change.became.values()}:
            board.update(dict.fromkeys(feature.parts, feature))
        return board

    def _alone(self, part: Part, segment: Segment) -> Feature:
        """A segment before it joins any other."""
        if segment.kind == FIELD:
            return Feature(FIELD, [part], set(), 0)
        cell = part[0]
        feature = Feature(segment.kind, [part], {cell, part} if segment.pennant else {cell}, 0)
        if segment.kind == CLOISTER:
            around = ((cell[0] + down, cell[1] + right) for down, right in _AROUND)
            feature.counted.update(filter(self.tiles.__contains__, around))
            feature.ends = len(_AROUND) - len(feature.counted)
        return feature

    def _count_for_farms(self, change: Change, city: Feature) -> None:
        """Counts a city that the change completes for every farm beside it."""
        for cell, index in city.parts:
            for each in self.tiles.get(cell, change.tile).segments[index].beside:
                if cell == change.cell:
                    farm = change.own[each]
                else:
                    old = self[cell, each]
                    farm = change.became[old] = change.became.get(old) or old.copy()
                farm.counted.add(city.parts[0])


def cloisters_of(tiles: Mapping[Cell, Tile]) -> list[Part]:
    return [(cell, tile.named[CLOISTER]) for cell, tile in tiles.items() if CLOISTER in tile.named]
