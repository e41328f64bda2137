"""Opening a GeoTIFF, an ESRI ASCII grid or an SRTM tile, and reading its windows in metres."""

import math
import re
import shutil
import warnings
from collections.abc import Generator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from gridplan import GridplanError
from gridplan._data.paths import scratch_folder
from gridplan._extras import needs_extra
from gridplan_builder._files.text import FileWarning, Origin, open_text
from gridplan_schema._validation import brief
from .archives import unpacked
from .ascii_grids import write_plain_copy
from .raster_tasks import Window, sample_walks
from .results import Options, Results

MIN_CELL_METRES = 0.01
# A projection's own cell size is kept while it is this close to the size on the ground.
MAX_DISTORTION = 0.01

METRES = (
    dict.fromkeys(("m", "metre", "meter", "metres", "meters"), 1.0)
    | dict.fromkeys(("ft", "foot", "feet", "international foot"), 0.3048)
    | dict.fromkeys(("us survey foot", "us survey feet", "us-ft", "ftus", "foot_us"), 1200 / 3937)
    | {"cm": 0.01, "dm": 0.1}
)
"""In each unit of length."""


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
    if unit := given or declared:
        if unit.lower() not in METRES:
            raise GridplanError(f"the heights are in {brief(unit)}; give --height-unit")
        return METRES[unit.lower()]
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


MAX_BLOCK_BYTES = 128 * 2**20
MAX_HEIGHT = 100_000
USUAL_VOIDS = (
    *(-999, -999.9, -999.99, -8888, -9998, -9999, -9999.9, -9999.99, -99999, 9999, 99999),
    *(-32768, -32767, -32766, 32767, 32768, 55537, 65535),
)
"""These count as heights only if the window has other heights within `MAX_GAP` metres."""
MAX_GAP = 500
PLAUSIBLE_VOIDS = (0, -1, -99, -99.9, -128, 255, 999)
"""These count as heights unless all other heights differ from them by more than a cliff."""
MIN_CLIFF_METRES, MIN_CLIFF_CELLS = 50, 5
COLOURS = {"red", "green", "blue", "palette", "hue", "cyan", "Y"}
"""GDAL's names for colour bands, at least one from each colour model."""

SRTM_BYTES = (2 * 1201 * 1201, 2 * 3601 * 3601, 2 * 1801 * 3601)
"""Tiles of 3 arc seconds, of 1, and of 2 by 1 as at high latitudes."""
_SRTM_CORNER = re.compile(
    r"(N[0-8]\d|S[0-8]\d|S90)(E0\d\d|W0\d\d|[EW]1[0-7]\d|W180)(?!\d)", re.ASCII
)

Grid = NDArray[np.float64]


@dataclass(frozen=True)
class _Band:
    raster: Any
    index: int
    georef: Georeference
    unit: float
    nodata: list[float]

    def window(self, top: int, left: int, height: int, width: int) -> Window:
        """A window, turned so that north is as nearly up as can be."""
        bounds = (top, top + height), (left, left + width)
        stored = self.raster.read(self.index, window=bounds, masked=True).astype(float)
        east, south = self.georef.cell_size(top + height / 2, left + width / 2)
        metres = self._metres(np.ma.filled(stored, np.nan), top, left, max(east, south))
        t = self.georef.transform
        eastward, northward = t.a, t.e
        if abs(t.d) > abs(t.a):
            metres, east, south, eastward, northward = metres.T, south, east, t.b, t.d
        if northward > 0:
            metres = np.flipud(metres)
        return Window(metres if eastward > 0 else np.fliplr(metres), east, south)

    def _metres(self, stored: Grid, top: int, left: int, cell_size: float) -> Grid:
        stored[np.isinf(stored)] = np.nan
        for value in self.nodata:
            stored[np.isclose(stored, value, rtol=1e-5, atol=0)] = np.nan
        scale, offset = self.raster.scales[self.index - 1], self.raster.offsets[self.index - 1]
        metres: Grid = (stored * scale + offset) * self.unit
        suspect, otherwise = abs(metres) > MAX_HEIGHT, ""
        if not suspect.any() and not np.isnan(self.nodata).any():
            suspect = _likely_voids(stored, metres, cell_size)
            otherwise = ", and if it is a height, --nodata=nan"
        if suspect.any():
            row, column = np.argwhere(suspect)[0]
            value = stored[row, column]
            raise GridplanError(
                f"row {top + row}, column {left + column} holds {value:g}, which is an unlikely "
                f"height there; if it marks missing data, give --nodata={value:g}{otherwise}"
            )
        return metres


def _likely_voids(stored: Grid, metres: Grid, cell_size: float) -> NDArray[np.bool_]:
    """The cells of one value that seems to mark missing data, whatever the file declares."""
    single = stored.astype(np.float32)
    usual, plausible = (
        np.isin(single, np.array(each, np.float32)) for each in (USUAL_VOIDS, PLAUSIBLE_VOIDS)
    )
    ground = metres[~(usual | plausible | np.isnan(metres))]
    cliff = max(MIN_CLIFF_METRES, MIN_CLIFF_CELLS * cell_size)
    for suspects, limit in ((usual, MAX_GAP), (plausible, cliff)):
        for height in np.unique(metres[suspects]):
            # A window of nothing but 0 is the sea, and one of nothing but -9999 is not.
            if abs(ground - height).min() > limit if ground.size else suspects is usual:
                return np.asarray(metres == height)
    return np.zeros_like(usual)


def read_geotiff(path: Path, options: Options) -> Results:
    # GDAL opens a mask file with any driver, and some drivers fetch what a file refers to.
    for mask in path.resolve().parent.iterdir():
        if mask.name.lower() == f"{path.resolve().name}.msk".lower() and not is_tiff(mask):
            raise GridplanError(f"its mask, {mask.name}, is not a TIFF; move that away")
    yield from _read(path, path, "GTiff", options)


def read_ascii_grid(path: Path, options: Options) -> Results:
    _rasterio()
    with scratch_folder() as folder:
        copy = folder / "plain.asc"
        valid = True
        for error in write_plain_copy(path, copy, options.encoding):
            valid = False
            yield error
        if valid:
            yield from _read(path, copy, "AAIGrid", options)


def read_srtm(path: Path, options: Options) -> Results:
    with unpacked(path, (".hgt",)) as (tile, *others), scratch_folder() as folder:
        if others:
            raise GridplanError("the archive holds several tiles; unpack it, and name some")
        if not (corner := _SRTM_CORNER.search(f"{tile.name} {path.name}".upper())):
            cause = "an SRTM tile's position is in its name"
            raise GridplanError(f"{cause}; name it after its south-west corner, as N46E008.hgt")
        if (size := tile.stat().st_size) not in SRTM_BYTES:
            cause = f"it has {size:,} bytes, which fits no SRTM tile of 1 or 3 arc seconds"
            raise GridplanError(f"{cause}; download it again")
        copy = shutil.copyfile(tile, folder / f"{corner[0]}.hgt")
        # The format has one mark for voids, so 0 below a cliff is the sea.
        options = replace(options, nodata=[*options.nodata, math.nan])
        yield from _read(path, copy, "SRTMHGT", options)


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def _rasterio() -> Any:
    with needs_extra("raster", "reading a raster"):
        import rasterio
    return rasterio


def _read(path: Path, file: Path, driver: str, options: Options) -> Results:
    """`path` is the user's file. `file` is the one that GDAL opens, which may be a copy."""
    rasterio = _rasterio()
    origin = Origin(path)
    settings = {"GDAL_CACHEMAX": 2 * MAX_BLOCK_BYTES, "AAIGRID_DATATYPE": "Float64"}
    try:
        with rasterio.Env(GTIFF_REPORT_COMPD_CS=True, **settings):
            with warnings.catch_warnings(action="ignore"):
                raster = rasterio.open(file.resolve(), driver=driver)
            with raster:
                index = _band(raster, options.band)
                crs = CRS(raster.crs.to_wkt()) if raster.crs else _projection(path)
                georef = yield from georeference(origin, raster, crs, options.cell_unit)
                declared = raster.units[index - 1]
                unit = yield from height_unit(origin, declared, georef, options.height_unit)
                band = _Band(raster, index, georef, unit, options.nodata)
                yield from sample_walks(path, raster.shape, band.window, options)
    except (rasterio.errors.RasterioError, rasterio.errors.CRSError, ProjError) as error:
        cause = str(error.__cause__ or error).rstrip(".")
        raise GridplanError(f"the raster cannot be read ({cause}); export it again") from None


def _band(raster: Any, chosen: int | None) -> int:
    meanings = [each.name for each in raster.colorinterp]
    # Some programs save a picture without saying which colour each band is.
    untagged_picture = raster.count in (3, 4) and set(raster.dtypes) == {"uint8"}
    if untagged_picture or COLOURS.intersection(meanings):
        raise GridplanError(
            "the raster's bands are colours, not heights; give the elevation model that it was "
            "drawn from, or decode it (if it is Terrain-RGB or Terrarium) to one band of heights"
        )
    if (chosen or 1) > raster.count or (chosen is None and raster.count > 1):
        raise GridplanError(
            f"the raster's bands run from 1 to {raster.count}; name the one with heights by --band"
        )
    index = chosen or 1
    if meanings[index - 1] == "alpha":
        raise GridplanError(f"band {index} is transparency; name the one with heights by --band")
    if (dtype := raster.dtypes[index - 1]).startswith("complex"):
        raise GridplanError("the raster holds complex numbers; give one of heights")
    rows, columns = raster.block_shapes[index - 1]
    if rows * columns * np.dtype(dtype).itemsize * raster.count > MAX_BLOCK_BYTES:
        raise GridplanError(
            f"the raster is stored in blocks over the limit of {MAX_BLOCK_BYTES >> 20} MiB; "
            "save it in tiles, for example with gdal_translate -co TILED=YES"
        )
    return index


def _projection(path: Path) -> CRS | None:
    """The `.prj` file beside a raster."""
    for file in filter(Path.is_file, map(path.with_suffix, (".prj", ".PRJ"))):
        with open_text(file, 2**20) as stream, scratch_folder() as folder:
            # Only GDAL's driver reads both WKT and the older keyword form, and only beside a grid.
            Path(folder, "one.prj").write_text(stream.read().strip(), encoding="utf-8")
            grid = Path(folder, "one.asc")
            grid.write_text("ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n")
            with _rasterio().open(grid, driver="AAIGrid") as raster:
                if not raster.crs:
                    raise GridplanError(
                        f"{file.name} holds no coordinate system; correct it, or move it away "
                        "and give --cell-unit"
                    )
                return CRS(raster.crs.to_wkt())
    return None
