"""All the streets and places of a file, in arrays. Nodes are numbered in the order of their ids."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from gridplan import GridplanError
from gridplan._kinds.streets.errands import Place
from .files import CROP, DAMAGED, objects_in
from .tags import LeftOut, Tags, category_of, is_only_turn, opening_periods, speeds, stops_cars

MAX_NODES = 5_000_000
MAX_PLACES_AND_RESTRICTIONS = 200_000
MAX_NAME = 100
MAX_WALK_METRES = 300
EARTH_METRES = 6_371_008.8
WAYS, RESTRICTIONS, PLACES = "ways", "turn restrictions", "places"

Integers = NDArray[np.int64]
Points = NDArray[np.float64]
"""Metres from the Earth's centre, which have no seam at the date line."""


class City(NamedTuple):
    ids: Integers
    nodes: KDTree
    seconds: csr_array
    """From each node to the next ones."""
    banned: set[tuple[int, ...]]
    """Turns, each as three ids."""
    places: list[Place]
    place_points: Points


def largest_component(graph: csr_array) -> Integers:
    """The largest set of vertices that can all reach one another."""
    labels = connected_components(graph, connection="strong")[1]
    return np.flatnonzero(labels == np.bincount(labels, minlength=1).argmax())


class CityReader:
    """Objects may come in any order and have negative ids, so ids are looked up at the end."""

    def __init__(self) -> None:
        self.left_out: dict[str, Counter[str]] = defaultdict(Counter)
        """For each sort of object, a count for each reason."""
        self._node_ids, self._degrees = array("q"), array("d")
        self._barriers = array("q")
        self._way_ids, self._way_sizes, self._way_nodes = array("q"), array("q"), array("q")
        self._speeds = array("d")
        self._restrictions: list[tuple[bool, list[int], int, list[int]]] = []
        self._places: dict[tuple[str, int], tuple[Place, int]] = {}

    def read(self, path: Path) -> City | None:
        """`None` if no street leads anywhere."""
        with closing(objects_in(path)) as objects:
            for each in objects:
                try:
                    self._add(each)
                except UnicodeError:
                    raise GridplanError(DAMAGED) from None
        if not self._node_ids or not self._way_ids:
            return None
        ids, firsts = np.unique(self._node_ids, return_index=True)
        points = _points(np.asarray(self._degrees).reshape(-1, 2)[firsts])
        seconds, kept = self._streets(ids, points)
        if len(kept) < 2:
            return None
        nodes = KDTree(points[kept])
        return City(ids[kept], nodes, seconds, self._bans(), *self._near(nodes, ids, points))

    @contextmanager
    def _counting(self, sort: str) -> Iterator[None]:
        try:
            yield
        except LeftOut as reason:
            self.left_out[sort][str(reason)] += 1

    def _add(self, each: Any) -> None:
        if not each.visible:
            return
        if each.is_node() and (location := each.location).valid():
            self._node_ids.append(each.id)
            self._degrees.extend((location.lat, location.lon))
        if len(each.tags):
            self._add_tagged(each, dict(each.tags))
        if (
            max(len(self._node_ids), len(self._way_nodes)) > MAX_NODES
            or len(self._places) + len(self._restrictions) > MAX_PLACES_AND_RESTRICTIONS
        ):
            raise GridplanError(
                f"the file is over the limit of {MAX_NODES:,} nodes, or "
                f"{MAX_PLACES_AND_RESTRICTIONS:,} places and turn restrictions; {CROP}"
            )

    def _add_tagged(self, each: Any, tags: Tags) -> None:
        if each.is_node() and stops_cars(tags):
            self._barriers.append(each.id)
        if each.is_way() and "highway" in tags:
            with self._counting(WAYS):
                self._speeds.extend(speeds(tags))
                self._way_ids.append(each.id)
                self._way_sizes.append(len(each.nodes))
                self._way_nodes.extend(node.ref for node in each.nodes)
        if each.is_relation() and tags.get("type", "").startswith("restriction"):
            with self._counting(RESTRICTIONS):
                self._add_restriction(is_only_turn(tags), each.members)
        if category := category_of(tags):
            with self._counting(PLACES):
                self._add_place(each, tags, category)

    def _add_restriction(self, only: bool, members: Any) -> None:
        roles = defaultdict(list)
        for member in members:
            roles[member.role, member.type].append(member.ref)
        entries, vias, exits = roles["from", "w"], roles["via", "n"], roles["to", "w"]
        if roles["via", "w"]:
            raise LeftOut("via a way")
        if not entries or len(vias) != 1 or not exits:
            raise LeftOut("incomplete")
        self._restrictions.append((only, entries, vias[0], exits))

    def _add_place(self, each: Any, tags: Tags, category: str) -> None:
        if not (name := " ".join(tags.get("name", "").split())):
            raise LeftOut("without a name")
        place = Place(name[:MAX_NAME], category, opening_periods(tags))
        if not (each.is_node() or (each.is_way() and len(each.nodes))):
            raise LeftOut("not drawn as a node or a way")
        node = each.id if each.is_node() else each.nodes[0].ref
        self._places[each.type_str(), each.id] = place, node

    def _streets(self, ids: Integers, points: Points) -> tuple[csr_array, Integers]:
        """The largest network in which every node can be reached, and its nodes."""
        ways = np.repeat(np.arange(len(self._way_ids), dtype=np.int32), self._way_sizes)
        nodes, found = _look_up(ids, self._way_nodes)
        usable = found & ~np.isin(self._way_nodes, self._barriers)
        links = np.flatnonzero(usable[:-1] & usable[1:] & (ways[:-1] == ways[1:]))
        here, there = nodes[links], nodes[links + 1]
        metres = np.sqrt(sum((axis[here] - axis[there]) ** 2 for axis in points.T))
        # These are reciprocals of seconds, so that an absent entry is the slowest.
        rates = []
        for tails, heads, first in ((here, there, 0), (there, here, 1)):
            speed = np.asarray(self._speeds)[first::2][ways[links]]
            rate = speed / np.maximum(metres, 0.01) * (tails != heads)
            rates.append(_greatest(tails, heads, rate, len(ids)))
        seconds = rates[0].maximum(rates[1])
        seconds.data = 1 / seconds.data
        kept = largest_component(seconds)

        connected = np.unique(ways[links[np.isin(here, kept) & np.isin(there, kept)]])
        for reason, cut in (("a missing node", ~found), ("a barrier", found & ~usable)):
            count = len(np.intersect1d(ways[cut], connected))
            self.left_out[WAYS][f"in part, at {reason}"] += count
        self.left_out[WAYS]["cut off from the main network"] += len(self._way_ids) - len(connected)
        return seconds[kept][:, kept], kept

    def _bans(self) -> set[tuple[int, ...]]:
        named = {way for _, entries, _, exits in self._restrictions for way in (*entries, *exits)}
        vias = {via for _, _, via, _ in self._restrictions}
        ends: dict[int, list[array[int]]] = {}
        neighbours: dict[int, set[int]] = defaultdict(set)
        first = 0
        for way, size in zip(self._way_ids, self._way_sizes, strict=True):
            nodes = self._way_nodes[first : first + size]
            first += size
            if way in named and size > 1:
                ends[way] = [nodes[:2], nodes[:-3:-1]]
            for index in (index for index, node in enumerate(nodes) if node in vias):
                neighbours[nodes[index]].update(nodes[max(index - 1, 0) : index + 2])

        def next_to(via: int, way: int) -> int:
            if way not in ends:
                raise LeftOut("on a way that is missing or left out")
            found = [neighbour for end, neighbour in ends[way] if end == via]
            if len(found) != 1:
                raise LeftOut("whose ways do not meet end to end")
            return found[0]

        banned: set[tuple[int, ...]] = set()
        for only, entries, via, exits in self._restrictions:
            with self._counting(RESTRICTIONS):
                befores, afters = ({next_to(via, way) for way in it} for it in (entries, exits))
                afters = neighbours[via] - afters if only else afters
                banned.update((before, via, after) for before in befores for after in afters)
        return banned

    def _near(self, streets: KDTree, ids: Integers, points: Points) -> tuple[list[Place], Points]:
        """The places that have a street nearby, and their positions."""
        places = [self._places[key] for key in sorted(self._places)]
        nodes, found = _look_up(ids, array("q", (node for _, node in places)))
        near = np.flatnonzero(found & (streets.query(points[nodes])[0] <= MAX_WALK_METRES))
        far = len(places) - len(near)
        self.left_out[PLACES][f"not within {MAX_WALK_METRES} m of a street"] += far
        return [places[index][0] for index in near], points[nodes[near]]


def _points(degrees: Points) -> Points:
    north, east = np.radians(degrees).T
    axes = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    return np.asarray(EARTH_METRES * np.stack(axes, axis=1))


def _look_up(ids: Integers, wanted: "array[int]") -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """Each wanted id's index, and whether it is there at all."""
    indices = np.searchsorted(ids[:-1], wanted).astype(np.int32)
    return indices, ids[indices] == wanted


def _greatest(rows: Any, columns: Any, values: Any, size: int) -> csr_array:
    """Where ways overlap, the fastest counts. scipy would add their values."""
    order = np.argsort(-values, kind="stable")[: np.count_nonzero(values)]
    cells = rows[order].astype(np.int64) * size + columns[order]
    chosen = order[np.unique(cells, return_index=True)[1]]
    return csr_array((values[chosen], (rows[chosen], columns[chosen])), shape=(size, size))
