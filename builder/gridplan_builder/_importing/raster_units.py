"""What a raster's cells and heights measure, in metres."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

from pyproj import CRS, Transformer

from gridplan import GridplanError
from gridplan_builder._files.errors import FileWarning, Origin
from gridplan_schema._validation import brief

FOOT = 0.3048
METRES = {"metres": 1.0, "feet": FOOT}
MIN_CELL_METRES = 0.01
# A projection's own cell size is kept while it is this close to the size on the ground.
MAX_DISTORTION = 0.01

_HEIGHT_UNITS = (
    dict.fromkeys(("m", "metre", "meter", "metres", "meters"), 1.0)
    | dict.fromkeys(("ft", "foot", "feet", "international foot"), FOOT)
    | dict.fromkeys(("us survey foot", "us survey feet", "us-ft", "ftus", "foot_us"), 1200 / 3937)
    | {"cm": 0.01, "dm": 0.1}
)


@dataclass(frozen=True)
class Georeference:
    transform: Any
    unit: float | None
    """Metres in a unit of the coordinates, unless they are angles."""
    crs: CRS | None
    to_angles: Transformer | None

    def cell_size(self, row: float, column: float) -> tuple[float, float]:
        """The metres from one column to the next and from one row to the next, at a place."""
        t = self.transform
        steps = (t.a, t.d), (t.b, t.e)
        sizes = [math.hypot(*step) * (self.unit or math.nan) for step in steps]
        if self.crs and self.to_angles and (geod := self.crs.get_geod()):
            radians = (self.crs.geodetic_crs or self.crs).axis_info[0].unit_conversion_factor
            x, y = t.a * column + t.b * row + t.c, t.d * column + t.e * row + t.f
            for axis, (dx, dy) in enumerate(steps):
                one = self.to_angles.transform(x - dx / 2, y - dy / 2)
                other = self.to_angles.transform(x + dx / 2, y + dy / 2)
                west, south, east, north = (angle * radians for angle in (*one, *other))
                ground = geod.inv(west, south, east, north, radians=True)[2]
                accurate = abs(ground - sizes[axis]) < MAX_DISTORTION * ground
                if math.isfinite(ground) and not accurate:
                    sizes[axis] = ground
        return sizes[0], sizes[1]


def georeference(
    origin: Origin, raster: Any, crs: CRS | None, given: str | None
) -> Generator[FileWarning, None, Georeference]:
    t = raster.transform
    if t.is_identity or not abs(t.determinant) > 0:
        raise GridplanError("the raster has no cell size; georeference it, or add its world file")
    if abs(t.a * t.b + t.d * t.e) > 0.01 * abs(t.determinant):
        raise GridplanError("the raster's cells are skewed; resample it, for example with gdalwarp")
    if crs is None:
        if given is None:
            given = _infer_unit(raster)
            cause = f"the raster has no coordinate system, so its cell size is read as {given}"
            yield FileWarning(origin, f"{cause}; if that is wrong, give --cell-unit")
        if given in METRES:
            return Georeference(t, METRES[given], None, None)
        crs = CRS("EPSG:4326")
    elif given:
        yield FileWarning(origin, "the raster has a coordinate system, which overrides --cell-unit")
    if crs.is_geographic and not _could_be_degrees(raster):
        raise GridplanError(
            "the raster should be in degrees, but reaches past the poles or around the globe; "
            "correct its coordinate system or --cell-unit"
        )
    unit = None if crs.is_geographic else crs.axis_info[0].unit_conversion_factor
    # Staying within one datum means that PROJ never looks for a datum shift grid.
    angles = crs.geodetic_crs
    to_angles = Transformer.from_crs(crs, angles, always_xy=True) if angles else None
    return Georeference(t, unit, crs, to_angles)


def _could_be_degrees(raster: Any) -> bool:
    left, bottom, right, top = raster.bounds
    slack = min(max(raster.res), 1)
    return bool(max(abs(bottom), abs(top)) <= 90 + slack and max(abs(left), abs(right)) <= 361)


def _infer_unit(raster: Any) -> str:
    size = max(raster.res)
    if size > 1 or not _could_be_degrees(raster):
        return "metres"
    if size < MIN_CELL_METRES:
        return "degrees"
    raise GridplanError(
        f"the raster has no coordinate system, and its cell size of {size:g} could be in degrees "
        "or metres; put its .prj file beside it, or give --cell-unit"
    )


def height_unit(
    origin: Origin, declared: str | None, place: Georeference, given: str | None
) -> Generator[FileWarning, None, float]:
    """Metres in a unit of height. `declared` is the unit that the band states."""
    if given:
        return METRES[given]
    if declared:
        if declared.lower() in _HEIGHT_UNITS:
            return _HEIGHT_UNITS[declared.lower()]
        raise GridplanError(f"the heights are in {brief(declared)}; give --height-unit")
    for axis in place.crs.axis_info if place.crs else ():
        if axis.direction == "up":
            return axis.unit_conversion_factor
    if place.unit not in (None, 1):
        raise GridplanError(
            "the cells are not measured in metres, and the raster does not say what its heights "
            "are in; give --height-unit feet or --height-unit metres"
        )
    yield FileWarning(origin, "heights have no unit and are read as metres; see --height-unit")
    return 1.0
