"""Naming the places found in a file of any format, and sampling `coordinates` tasks from them."""

import math
import re
import unicodedata
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from gridplan import TaskError
from gridplan._grading.json_text import whole
from gridplan._kinds.geo import great_circle, utm, waypoints
from gridplan._kinds.geo.shared.sphere import Place, distance_km
from gridplan_builder._files.tables import header_key
from gridplan_builder._files.text import FileError, FileWarning, Origin
from gridplan_builder._kinds.geo.shared.network import is_hard_network, shortest_route
from gridplan_builder._kinds.geo.shared.places import Atlas
from gridplan_builder._kinds.geo.waypoints import corridor, waypoints_spec
from gridplan_builder._tasks.rows import fingerprint_of, read_spec
from gridplan_schema._validation import brief
from .results import DEFAULT_SAMPLES, Candidate, Options, Results, fewer_than_asked

TIER = "coordinates"
MAX_PLACES = 100_000
MAX_FIELDS = 1000
MAX_NAME_LENGTH = 200
MAX_STOPS, MAX_ZONES = 12, 4
# Sampling of a kind stops after this many consecutive draws without a new task.
MAX_MISSES = 40

Point = tuple[str, float, float]
"""A name, a latitude and a longitude."""


def sample_specs(points: Sequence[Point], count: int, seed: int) -> list[tuple[str, Any]]:
    """Up to `count` (kind, spec) pairs, alternating the kinds. If one runs out, others fill in."""
    atlas = Atlas([Place(name, whole(float(lat)), whole(float(lon))) for name, lat, lon in points])
    for per_kind in (math.ceil(count / len(_SAMPLERS)), count):
        rng = Random(seed)
        by_kind = [_distinct_specs(kind, atlas, rng, per_kind) for kind in _SAMPLERS]
        if sum(map(len, by_kind)) >= count:
            break
    return list(filter(None, chain.from_iterable(zip_longest(*by_kind))))[:count]


def _distinct_specs(kind: str, atlas: Atlas, rng: Random, count: int) -> list[tuple[str, Any]]:
    """Fewer than `count` if the places allow no more. UTM allows none beyond -80 and 84 degrees."""
    found: dict[bytes, Any] = {}
    misses = 0
    while len(found) < count and misses < MAX_MISSES:
        before = len(found)
        # Coincident, antipodal and polar points give no valid task.
        with suppress(TaskError):
            spec, problem = read_spec(kind, _SAMPLERS[kind](rng, atlas))
            found.setdefault(fingerprint_of(kind, problem), spec)
        misses = misses + 1 if len(found) == before else 0
    return [(kind, spec) for spec in found.values()]


def _great_circle(rng: Random, atlas: Atlas) -> Any:
    start, goal = rng.sample(atlas.places, 2)
    return {"start": start, "goal": goal}


def _utm(rng: Random, atlas: Atlas) -> Any:
    drawn = rng.sample(atlas.places, min(len(atlas.places), 200))
    mapped = [each for each in drawn if -80 <= each.latitude <= 84]
    # A grid distance needs two nearby places, so the second place is a neighbour if there is one.
    close = [each for each in mapped[1:] if utm.share_a_grid(mapped[0], each)]
    if not close:
        return {"points": mapped[:MAX_ZONES]}
    rest = [each for each in mapped[1:] if each is not close[0]]
    given = rng.choice(("grid", "degrees"))
    return {"points": [mapped[0], close[0], *rest][:MAX_ZONES], "distance_from": given}


def _waypoints(rng: Random, atlas: Atlas) -> Any:
    """The hardest of a few draws: one that defeats the filters, else one that needs a stop."""
    best, best_rank = None, -1
    for _ in range(min(len(atlas.places), 12)):
        start, goal = rng.sample(range(len(atlas.places)), 2)
        if distance_km(atlas.places[start], atlas.places[goal]) < 0.002:
            continue
        near = corridor(atlas, start, goal)
        if len(atlas.places) <= MAX_STOPS + 2:
            near = [index for index in range(len(atlas.places)) if index not in (start, goal)]
        spec = waypoints_spec(rng, atlas, start, goal, rng.sample(near, min(len(near), MAX_STOPS)))
        flight = waypoints.parse(spec)
        solution = shortest_route(flight)
        if solution and is_hard_network(waypoints.KIND, flight, solution):
            return spec
        if (rank := bool(flight.leg_error(flight.start, flight.goal))) > best_rank:
            best, best_rank = spec, rank
    return best


_SAMPLERS: dict[str, Callable[[Random, Atlas], Any]] = {
    great_circle.KIND: _great_circle,
    utm.KIND: _utm,
    waypoints.KIND: _waypoints,
}

_NOUNS = ("waypoint", "place", "location", "point", "site", "station", "stop", "airport", "city")
NAMES = [
    *("name", "label", "title", "nom", "nombre", "nome", "naam"),
    *(f"{noun} name" for noun in _NOUNS),
    *_NOUNS,
    *("town", "ort", "wpt", "ident", "iata", "icao"),
]
"""The fields that hold a name, the likeliest first."""
_FALLBACK_NAMES = ("code", "id", "description")
# A terminal's colour codes, and the NULs that pad a field of fixed width.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|\x00")

Fields = Mapping[str, str | None]
"""What a place has besides its position. `None` stands for a value that cannot be a name."""


class FoundPlace(NamedTuple):
    origin: Origin
    fields: Fields
    latitude: float
    longitude: float


Findings = Iterator[FoundPlace | FileError | FileWarning]
Finder = Callable[[Path, str | None], Findings]
"""Takes a file and its encoding, if the user gave one."""


def read_places(find: Finder, path: Path, options: Options, from_osm: bool = False) -> Results:
    places = []
    valid = True
    for count, finding in enumerate(find(path, options.encoding), 1):
        if count > MAX_PLACES:
            cause = f"the file is over the limit of {MAX_PLACES:,} places; split it"
            raise FileError(finding.origin, cause)
        if isinstance(finding, FoundPlace):
            places.append(finding)
        else:
            valid &= isinstance(finding, FileWarning)
            yield finding
    names = yield from _names(path, places)
    points: dict[Point, Origin] = {}
    for name, place in zip(names, places, strict=True):
        points.setdefault((name, place.latitude, place.longitude), place.origin)
        if len(name) > MAX_NAME_LENGTH:
            valid = False
            cause = f"the name is {brief(name)}; give 1 to {MAX_NAME_LENGTH} characters"
            yield FileError(place.origin, cause)
    if not valid:
        return
    yield from _repeated_names(points)
    if len({point[1:] for point in points}) < 2:
        yield FileError(Origin(path), "a task needs two different places; add some, as points")
    elif specs := sample_specs(sorted(points), options.samples or DEFAULT_SAMPLES, options.seed):
        yield from fewer_than_asked(path, len(specs), options)
        for number, (kind, spec) in enumerate(specs, 1):
            origin = Origin(path, part=f"sample {number}")
            yield Candidate(origin, TIER, kind, spec, from_osm=from_osm)


def _names(path: Path, places: Sequence[FoundPlace]) -> Generator[FileWarning, None, list[str]]:
    """A place without a name gets a number. Places at the same position share it."""
    with_text = (field for it in places for field, text in it.fields.items() if text is not None)
    fields = list(dict.fromkeys(with_text))[:MAX_FIELDS]
    field = named_field(fields)
    if field is None and (field := _text_field(fields, places)) is not None:
        cause = f"the names are taken from {field_label(field)}; to use another field, call it name"
        yield FileWarning(Origin(path), cause)
    yield from _unused_fields(path, places, field)
    written = [_tidy("" if field is None else place.fields.get(field) or "") for place in places]
    unnamed = [place for place, name in zip(places, written, strict=True) if not name]
    if unnamed and any(written):
        others = f", like {len(unnamed) - 1:,} more" if unnamed[1:] else ""
        yield FileWarning(unnamed[0].origin, f"the place has no name, and gets a number{others}")
    numbers: dict[tuple[float, float], int] = {}
    return [
        name or f"Place {numbers.setdefault((place.latitude, place.longitude), number)}"
        for number, (place, name) in enumerate(zip(places, written, strict=True), 1)
    ]


def _unused_fields(
    path: Path, places: Sequence[FoundPlace], name_field: str | None
) -> Iterator[FileWarning]:
    values = chain.from_iterable(place.fields.items() for place in places)
    filled = dict.fromkeys(field for field, text in values if text is None or text.strip())
    if unused := [field for field in filled if field != name_field]:
        labels = dict.fromkeys(map(field_label, unused[:MAX_FIELDS]))
        more = f" and {len(unused) - MAX_FIELDS:,} more" if unused[MAX_FIELDS:] else ""
        cause = "tasks take only a name and a position from each place"
        yield FileWarning(Origin(path), f"not used: {', '.join(labels)}{more}; {cause}")


def field_label(field: str) -> str:
    return brief(field.strip()) if field.strip() else "a column without a header"


def _tidy(name: str) -> str:
    """Normalises a name, and replaces lone surrogates, which JSON allows and a spec does not."""
    words = unicodedata.normalize("NFC", _INVISIBLE.sub("", name)).split()
    return " ".join(words).encode(errors="replace").decode()


def named_field(fields: Sequence[str]) -> str | None:
    """The field that is called a name, such as `Station`, `Lighthouse Name` or `name_en`."""
    by_key = {header_key(field): field for field in reversed(fields)}
    keys = map(header_key, fields)
    compounds = [key for key in keys if key.startswith("name") or key.endswith("name")]
    ranked = (*map(header_key, NAMES), *compounds, *_FALLBACK_NAMES)
    return next((by_key[key] for key in ranked if key in by_key), None)


def _text_field(fields: Sequence[str], places: Sequence[FoundPlace]) -> str | None:
    """The first field of short words that mostly differ from place to place."""
    for field in fields:
        texts = ((place.fields.get(field) or "").strip() for place in places[:200])
        words = {text for text in texts if text[:1].isalpha() and len(text) <= MAX_NAME_LENGTH}
        if len(words) > 0.75 * len(places[:200]):
            return field
    return None


def _repeated_names(points: dict[Point, Origin]) -> Results:
    """Warns only once: a gazetteer repeats thousands of names, and answers do not use names."""
    first: dict[str, Origin] = {}
    for (name, _, _), origin in points.items():
        if (other := first.setdefault(name, origin)) != origin:
            where = other.part or f"line {other.line}"
            cause = f"{brief(name)} is also the name of another place, at {where}"
            yield FileWarning(origin, f"{cause}; all such places are kept")
            return
