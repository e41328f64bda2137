"""Opening a GeoTIFF or an ESRI ASCII grid, and reading it a window at a time."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyproj import CRS
from pyproj.exceptions import ProjError

from gridplan import GridplanError
from gridplan._data.paths import scratch_folder
from gridplan._extras import needs_extra
from gridplan_builder._files.errors import FileError, Origin
from gridplan_builder._files.text import open_text
from gridplan_builder._importing.ascii_grids import write_plain_copy
from gridplan_builder._importing.raster_tasks import Window, sample_walks
from gridplan_builder._importing.raster_units import Georeference, georeference, height_unit
from gridplan_builder._importing.results import Options, Results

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
        for row, column in np.argwhere(suspect):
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
            yield FileError(Origin(path), f"its mask, {mask.name}, is not a TIFF; move that away")
            return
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
    import rasterio

    for file in filter(Path.is_file, map(path.with_suffix, (".prj", ".PRJ"))):
        with open_text(file, 2**20) as stream, scratch_folder() as folder:
            # Only GDAL's driver reads both WKT and the older keyword form, and only beside a grid.
            Path(folder, "one.prj").write_text(stream.read().strip(), encoding="utf-8")
            grid = Path(folder, "one.asc")
            grid.write_text("ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n")
            with rasterio.open(grid, driver="AAIGrid") as raster:
                if not raster.crs:
                    raise GridplanError(
                        f"{file.name} holds no coordinate system; correct it, or move it away "
                        "and give --cell-unit"
                    )
                return CRS(raster.crs.to_wkt())
    return None
