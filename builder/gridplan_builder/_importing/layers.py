"""Places in the layers of KML, Shapefiles and GeoPackages, which GDAL reads through pyogrio."""

import warnings
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
import pyproj.network
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from gridplan import GridplanError
from gridplan._data.paths import scratch_folder
from gridplan._extras import needs_extra
from gridplan_builder._files.text import FileError, FileWarning, Origin, WrongEncoding
from gridplan_schema._validation import brief
from .archives import unpacked
from .geometries import geometry_places
from .layer_copies import COMPANIONS, SUFFIXES, safe_copy
from .places import MAX_PLACES, Findings, named_field

MAX_LAYERS = 200

# GDAL gives every placemark these fields, whether or not the file has them.
_KML_DISPLAY_FIELDS = ("tessellate", "extrude", "visibility")


def find_in_layers(path: Path, encoding: str | None) -> Findings:
    """The points of every layer. An archive may hold several files of layers."""
    with needs_extra("maps", "reading KML, a Shapefile or a GeoPackage"):
        from pyogrio.errors import DataLayerError, DataSourceError
    with unpacked(path, (*SUFFIXES, *COMPANIONS)) as files:
        for file in files:
            if file != path and file.suffix.lower() not in SUFFIXES:
                continue
            origin = Origin(path, part="" if file == path else brief(file.name))
            with scratch_folder() as folder:
                try:
                    copy = yield from safe_copy(origin, file, folder, encoding)
                    yield from _layers(origin, copy, encoding)
                except (DataLayerError, DataSourceError, ProjError) as error:
                    cause = shorten(str(error).replace(str(folder), "").partition(";")[0], 160)
                    yield FileError(origin, f"it cannot be read ({cause!r}); export it again")
                except UnicodeError:
                    cause = "its text is damaged or in another encoding; save it as UTF-8"
                    raise WrongEncoding(origin, cause) from None
                except FileError as error:
                    if error.origin.path == path:
                        raise
                    # The user does not know a temporary file's name.
                    raise type(error)(origin, error.cause) from None
                except GridplanError as error:
                    yield FileError(origin, str(error))


def _layers(origin: Origin, copy: Path, encoding: str | None) -> Findings:
    import pyogrio

    with warnings.catch_warnings(action="ignore"):
        layers = pyogrio.list_layers(copy).tolist()
    if len(layers) > MAX_LAYERS:
        raise GridplanError(f"it is over the limit of {MAX_LAYERS} layers; export fewer")
    for index, (name, geometry_type) in enumerate(layers):
        layer = origin.within(f"layer {brief(name)}") if len(layers) > 1 else origin
        if geometry_type is None or "LineString" in geometry_type or "Polygon" in geometry_type:
            content = f"{geometry_type}s" if geometry_type else "a table"
            yield FileWarning(layer, f"left out, as it holds {content} and not points")
        else:
            yield from _layer(layer, copy, index, encoding)


def _layer(origin: Origin, copy: Path, index: int, encoding: str | None) -> Findings:
    import pyogrio.raw

    # Only a Shapefile leaves its encoding open. Latin-1 keeps the bytes for Python's codecs.
    codec = encoding if copy.suffix == ".shp" else None
    with warnings.catch_warnings(action="ignore"):
        layer, _, shapes, values = pyogrio.raw.read(
            copy,
            layer=index,
            encoding="ISO-8859-1" if codec else None,
            force_2d=True,
            max_features=MAX_PLACES + 1,
            datetime_as_string=True,
        )
        geometries = shapely.from_wkb(shapes, on_invalid="ignore")
    columns = {
        _text(field, codec): [_text(value, codec) for value in column.tolist()]
        for field, column in zip(layer["fields"], values, strict=True)
        if not (copy.suffix == ".kml" and field in _KML_DISPLAY_FIELDS)
    }
    columns = {field: column for field, column in columns.items() if any(column)}
    # Each layer may call its names something else.
    if field := named_field(list(columns)):
        columns["name"] = columns.pop(field)
    if copy.suffix == ".shp" and not (codec or copy.with_suffix(".cpg").exists()):
        texts = (text for column in columns.values() for text in column)
        if guess := next((text for text in texts if not text.isascii()), None):
            cause = f"it has no .cpg file, and its text is read as {brief(guess)}"
            yield FileWarning(origin, f"{cause}; if that is wrong, give --encoding, such as utf-8")
    crs = CRS(layer["crs"]) if layer["crs"] else None
    if crs and not crs.is_engineering:
        geometries = _in_degrees(geometries, crs)
    elif (abs(shapely.get_coordinates(geometries)) > (180, 90)).any():
        raise FileError(
            origin,
            "it has no usable coordinate system, and its positions are not degrees; "
            "assign one, which a Shapefile keeps in its .prj file",
        )
    else:
        cause = "it has no usable coordinate system, so its positions are read as WGS 84 degrees"
        yield FileWarning(origin, cause)
    for row, geometry in enumerate(geometries):
        fields = {field: column[row] for field, column in columns.items()}
        feature = origin.within(f"feature {row + 1}")
        yield from geometry_places(feature, geometry or shapely.Point(), fields)


def _text(value: Any, codec: str | None) -> str:
    """A column of whole numbers comes as floats if it has a gap, and the gap as NaN."""
    if isinstance(value, float):
        return f"{value:.15g}".replace("nan", "")
    text = "" if value is None else str(value)
    return text.encode("latin-1").decode(codec) if codec else text


def _in_degrees(geometries: Any, crs: CRS) -> Any:
    # PROJ would download datum shift grids if the user's settings allowed it.
    pyproj.network.set_network_enabled(False)  # type: ignore[attr-defined]
    try:
        transformer = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except ProjError:
        cause = f"its coordinate system, {brief(crs.name)}, cannot be converted to WGS 84"
        raise GridplanError(f"{cause}; export it in EPSG:4326") from None
    return shapely.transform(geometries, lambda xy: np.column_stack(transformer.transform(*xy.T)))
