"""KML, Shapefiles and GeoPackages, and the references in them that are not followed."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import shapely
from pyproj import CRS, Transformer

from tests.support.importing import HUTS, assert_errors, real, zipped

pytest_plugins = ["tests.support.importing"]

SHAPEFILE = real("points.shp", "points.shx", "points.dbf", "points.prj")
KML = real("places.kml")["places.kml"].decode()
LINE = shapely.LineString([(0, 0), (1, 1)])


def write(name, places=HUTS, crs="EPSG:4326", field="name", geometry=None, **options):
    project = Transformer.from_crs(4326, crs, always_xy=True).transform
    shapes = [geometry or shapely.Point(project(east, north)) for _, north, east in places]
    names = np.array([place[0] for place in places], object)
    options |= {"crs": crs, "geometry_type": shapes[0].geom_type}
    pyogrio.raw.write(name, shapely.to_wkb(shapes), [names], [field], **options)
    return {name: None}


def without(suffix):
    return {name: content for name, content in SHAPEFILE.items() if not name.endswith(suffix)}


def kml_with(text):
    return KML.replace("<Document>", f"<Document>{text}")


def execute(name, script):
    with closing(sqlite3.connect(name)) as database:
        database.executescript(script)


FORMS = {
    "kml": {"a.kml": KML},
    "kml by content": {"a.txt": KML.encode("utf-16")},
    "kml 2.1": {"a.kml": KML.replace("www.opengis.net/kml/2.2", "earth.google.com/kml/2.1")},
    "spaced": {"a.kml": KML.replace(",", ", ").replace("<coordinates>", "<coordinates>\n ")},
    "folders": {
        "a.kml": KML.replace("<Placemark>", "<Folder><name>F</name><Placemark>").replace(
            "</Document>", "</Folder>" * 3 + "</Document>"
        )
    },
    "extended data": {
        "a.kml": KML.replace("<name>", '<ExtendedData><Data name="title"><value>').replace(
            "</name>", "</value></Data></ExtendedData>"
        )
    },
    "kmz": {"a.kmz": zipped({"doc.kml": KML, "files/icon.png": b"\x89PNG"})},
    "shapefile and its parts": SHAPEFILE,
    "capitals": {name.upper(): content for name, content in SHAPEFILE.items()},
    "zipped shapefile": {
        "a.zip": zipped(
            {f"data/{name}": content for name, content in SHAPEFILE.items()}
            | {"__MACOSX/data/._points.shp": "", "readme.txt": ""}
        )
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_layers(importer, places, form):
    assert places(FORMS[form]) == HUTS
    assert (importer.unused, importer.warnings) == ("", [])


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:32632", "EPSG:3857", "EPSG:2056", "EPSG:3035"])
@pytest.mark.parametrize("name", ["a.shp", "a.gpkg"])
def test_a_projection_is_converted(importer, places, name, crs):
    found = places(write(name, crs=crs))
    assert found == [pytest.approx(hut, abs=1e-6) for hut in HUTS] and importer.warnings == []


def test_kml_as_gdal_exports_it(importer, places):
    assert places(write("a.kml", field="station", driver="KML")) == HUTS
    assert importer.warnings == []


def test_a_shapefile_without_a_part(importer, places):
    assert_errors(
        importer.faults({"a.zip": zipped(without(".shx"))}), ("a.zip, 'points.shp'", ".shx")
    )
    assert places({"a.zip": zipped(without(".dbf"))})[0] == ("Place 1", 46.51, 8.21)
    assert_errors(importer.warnings, ("a.zip, 'points.shp'", ".dbf file is missing"))
    assert places(without(".prj")) == HUTS
    assert_errors(importer.warnings, ("points.shp", "read as WGS 84 degrees"))
    files = write("b.shp", crs="EPSG:32632")
    Path("b.prj").unlink()
    assert_errors(importer.faults(files), ("b.shp", "its .prj file"))
    assert_errors(importer.faults({"b.dbf": None}), ("b.dbf", "name that file itself"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1250"])
def test_a_shapefiles_encoding_is_declared_or_named_or_guessed_aloud(importer, places, encoding):
    polish = [("Łąka", 2, 1), ("Żabi Staw", 4, 3)]
    files = write("a.shp", polish, encoding=encoding)
    assert places(files) == polish and importer.warnings == []
    Path("a.cpg").unlink()
    assert places(files) != polish
    assert_errors(importer.warnings, ("a.shp", "--encoding"))
    assert places(files, "--encoding", encoding) == polish and importer.warnings == []
    assert_errors(importer.faults(files, "--encoding", "ascii"), ("a.shp", "another encoding"))


@pytest.mark.parametrize("name", ["a.kml", "a.kmz"])
def test_kmls_encoding_is_guessed_aloud_also_in_an_archive(importer, places, name):
    text = KML.replace("Alder", "Łąka").encode("cp1250")
    files = {name: zipped({"doc.kml": text}) if name == "a.kmz" else text}
    places(files)
    (warning,) = importer.warnings
    assert warning.startswith(f"{name}, line 3") and "'£¹ka'" in warning
    assert ("Łąka Hut", 46.51, 8.21) in places(files, "--encoding", "cp1250")
    assert importer.warnings == []


def test_every_layer_of_points_is_read_in_its_own_system(importer, places):
    write("a.gpkg", HUTS[:1], layer="huts")
    write("a.gpkg", layer="paths", geometry=LINE)
    files = write("a.gpkg", HUTS[1:], "EPSG:3857", "TITLE", layer="sights")
    assert places(files) == HUTS
    assert_errors(importer.warnings, ("a.gpkg, layer 'paths'", "LineStrings"))
    assert places({"a.zip": zipped({"a.gpkg": Path("a.gpkg").read_bytes()})}) == HUTS


def test_layers_and_bytes_are_bounded(importer, monkeypatch):
    files = write("a.gpkg", layer="a") | write("a.gpkg", layer="b")
    monkeypatch.setattr("gridplan_builder._importing.layers.MAX_LAYERS", 1)
    assert_errors(importer.faults(files), ("a.gpkg", "limit of 1 layers"))
    with open("a.gpkg", "r+b") as file:
        file.truncate(2**30 + 1)
    assert_errors(importer.faults(files), ("a.gpkg", "limit of 1 GiB"))


def test_edits_to_an_open_geopackage_are_read(places):
    files = write("a.gpkg", layer="huts", layer_options={"SPATIAL_INDEX": "NO"})
    with closing(sqlite3.connect("a.gpkg")) as database:
        database.executescript("PRAGMA journal_mode = WAL; DELETE FROM huts WHERE fid = 3")
        assert places(files) == HUTS[:2]


def test_placemarks_that_are_no_points_are_left_out_aloud(importer, places):
    line = "<LineString><coordinates>0,0 1,1</coordinates></LineString>"
    assert places({"a.kml": kml_with(f"<Placemark>{line}</Placemark><Placemark/>")}) == HUTS
    assert_errors(
        importer.warnings, ("a.kml, feature 1", "a LineString"), ("a.kml, feature 2", "no position")
    )


@pytest.mark.parametrize("inside", ["", "<coordinates/>", "<coordinates>\n </coordinates>"])
@pytest.mark.parametrize(
    "form", ["<Point>{}</Point>", "<MultiGeometry><Point>{}</Point></MultiGeometry>"]
)
def test_a_point_without_coordinates_is_not_put_at_zero(importer, places, form, inside):
    text = kml_with(f"<Placemark><name>Lost</name>{form.format(inside)}</Placemark>")
    assert places({"a.kml": text}) == HUTS
    assert_errors(importer.warnings, ("a.kml, feature 1", "no position"))


BAD = {
    "cut.kml": (KML[:-30], "", "cannot be read as KML"),
    "empty.kml": ("<kml/>", "", "two different places"),
    "typo.kml": (KML.replace("46.62", "46.6Z"), ", feature 2", "LONGITUDE,LATITUDE"),
    "short.kml": (KML.replace("8.4,46.62,0", "8.4"), ", feature 2", "LONGITUDE,LATITUDE"),
    "commas.kml": (KML.replace("8.4,46.62", "8,4,46,62"), ", feature 2", "LONGITUDE,LATITUDE"),
    "far.kml": (KML.replace("46.62", "146.62"), ", feature 2", "latitude 146.62"),
    "deep.kml": (
        kml_with(f"<Placemark>{'<MultiGeometry>' * 5000}{'</MultiGeometry>' * 5000}</Placemark>"),
        "",
        "nested too deeply",
    ),
    "binary.kmz": (zipped({"doc.kml": bytes(99)}), ", 'doc.kml'", "binary"),
    "many.zip": (zipped({f"{n}.kml": "" for n in range(1001)}), "", "limit of 1,000 files"),
    "a.gpkg": (b"SQLite format 3\0" + bytes(200), "", "cannot be read as a GeoPackage"),
    "cut.zip": (
        zipped(SHAPEFILE | {"points.shp": SHAPEFILE["points.shp"][:-20]}),
        ", 'points.shp'",
        "export it again",
    ),
    "cut-names.zip": (
        zipped(SHAPEFILE | {"points.dbf": SHAPEFILE["points.dbf"][:-60]}),
        ", 'points.shp'",
        "export it again",
    ),
    "code.zip": (
        zipped(SHAPEFILE | {"points.prj": SHAPEFILE["points.prj"].replace(b"4532", b")532")}),
        ", 'points.shp'",
        "export it again",
    ),
    "prj.zip": (zipped(SHAPEFILE | {"points.prj": "GEOGCS["}), ", 'points.shp'", "export it again"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_layers(importer, name):
    content, place, words = BAD[name]
    assert_errors(importer.faults({name: content}), (name + place, words))


def test_only_the_new_formats_need_the_extra(importer):
    files = real("places.geojson", "huts.gpx", "wkt.csv", "overpass.json", "places.kml")
    for name, content in files.items():
        Path(name).write_bytes(content)
    program = (
        "import sys; sys.modules.update(pyogrio=None, rasterio=None)\n"
        "from gridplan_cli import main; main(sys.argv[1:])"
    )
    command = [sys.executable, "-c", program, "import", *files, "--out=out", "--samples=1"]
    errors = subprocess.run(command, capture_output=True, text=True).stderr
    assert_errors(errors.partition("written\n")[2].splitlines(), ("places.kml", ".[maps]"))


# References. Each names a place that would show in the tasks, or in the server's log.

OTHER = "Name,WKT\nOther,POINT (1 2)\nAnother,POINT (3 4)\n"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The server has its own process, because GDAL holds the GIL while it waits for a response."""
    folder = tmp_path_factory.mktemp("served")
    (folder / "other.csv").write_text(OTHER)
    (folder / "other.kml").write_text(KML.replace("Alder", "Other"))
    (folder / "other.prj").write_bytes(SHAPEFILE["points.prj"])
    command = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1"]
    with (
        (folder / "log").open("a") as log,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=log) as server,
    ):
        port = int(server.stdout.readline().split()[5])
        yield folder, f"http://127.0.0.1:{port}"
        server.terminate()


@pytest.fixture
def url(served, monkeypatch):
    """Fails the test if the server got a request."""
    folder, address = served
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (folder / "log").write_text("")
    yield address
    assert (folder / "log").read_text() == ""


@pytest.fixture(params=["file", "host"])
def elsewhere(request, served, url):
    return url if request.param == "host" else str(served[0])


def vrt(source):
    source = source.replace("http:", "/vsicurl/http:")
    layer = f'<OGRVRTLayer name="other"><SrcDataSource>{source}</SrcDataSource></OGRVRTLayer>'
    return f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"


def test_gdal_by_itself_follows_references_and_the_server_shows_it(importer, served, url):
    log = served[0] / "log"
    Path("a.shp").write_text(vrt(f"{url}/other.kml"))
    with suppress(pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError):
        pyogrio.raw.read("a.shp")
    assert "/other.kml" in log.read_text()
    log.write_text("")


@pytest.mark.parametrize("suffix", [".shp", ".gpkg", ".kml", ".kmz", ".vrt", ".geojson", ".hgt"])
def test_a_virtual_file_is_refused_under_any_suffix(importer, elsewhere, suffix):
    text = vrt(f"{elsewhere}/other.csv")
    assert len(importer.faults({f"N10E020{suffix}": text})) == 1
    assert len(importer.faults({"a.zip": zipped({f"N10E020{suffix}": text})})) == 1


def test_links_in_kml_are_not_followed(importer, places, elsewhere):
    links = (
        f"<!-- {vrt(f'{elsewhere}/other.csv')} -->"
        f"<NetworkLink><Link><href>{elsewhere}/other.kml</href></Link></NetworkLink>"
    )
    inner = (
        f"<styleUrl>{elsewhere}/other.kml#a</styleUrl>{vrt(f'{elsewhere}/other.csv')}"
        f'<ExtendedData><SchemaData schemaUrl="{elsewhere}/other.kml#b"/></ExtendedData>'
    )
    text = kml_with(links).replace("<Point>", inner + "<Point>")
    for files in ({"a.kml": text}, {"a.kmz": zipped({"doc.kml": text})}):
        assert places(files) == HUTS
        assert ["links are not followed" in each for each in importer.warnings] == [True]


def test_entities_and_schemas_are_not_fetched(importer, elsewhere):
    entity = f'<!DOCTYPE kml [<!ENTITY a SYSTEM "{elsewhere}/other.csv">]><kml'
    gml = (
        '<wfs:FeatureCollection xmlns:wfs="http://www.opengis.net/wfs" '
        'xmlns:gml="http://www.opengis.net/gml" '
        'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="a '
        f'{elsewhere}/a?SERVICE=WFS&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=a"/>'
    )
    files = {"a.kml": KML.replace("<kml", entity).replace("Alder", "&a;"), "b.kml": gml, "c": gml}
    assert_errors(
        importer.faults(files), ("a.kml", "DOCTYPE"), ("b.kml", "not KML"), ("c", "not recognised")
    )


def test_a_linked_coordinate_system_is_not_fetched(importer, elsewhere):
    link = {"type": "link", "properties": {"href": f"{elsewhere}/other.prj", "type": "ogcwkt"}}
    grid = f'EXTENSION["PROJ4","+proj=longlat +ellps=bessel +nadgrids={elsewhere}/other.gsb"]'
    definition = CRS("+proj=longlat +ellps=bessel").to_wkt("WKT1_GDAL")[:-1] + f",{grid}]"
    files = write("a.gpkg") | {
        "a.geojson": json.dumps({"type": "FeatureCollection", "crs": link, "features": []}),
        "a.zip": zipped(SHAPEFILE | {"points.prj": definition}),
    }
    execute("a.gpkg", f"UPDATE gpkg_spatial_ref_sys SET definition = '{definition}'")
    assert_errors(
        importer.faults(files),
        ("a.gpkg", "follows no links"),
        ("a.geojson, line 1", "its coordinate system is"),
        ("a.zip, 'points.shp'", "follows no links"),
    )
    importer.run(SHAPEFILE | {"points.prj": f"{elsewhere}/other.prj"}, ["--samples=1"])
    assert "no usable coordinate system" in importer.err or "export it again" in importer.err


def test_a_geopackages_virtual_tables_and_views_are_left_out(importer, places, elsewhere):
    files = write("a.gpkg", layer="huts")
    source = f"{elsewhere}/other.csv".replace("http:", "/vsicurl/http:")
    execute(
        "a.gpkg",
        f"""CREATE VIEW seen AS SELECT * FROM huts;
        INSERT INTO gpkg_contents (table_name, data_type)
            VALUES ('linked', 'features'), ('seen', 'features');
        INSERT INTO gpkg_geometry_columns
            VALUES ('linked', 'GEOMETRY', 'POINT', 4326, 0, 0),
                ('seen', 'geom', 'POINT', 4326, 0, 0);
        PRAGMA writable_schema = ON;
        INSERT INTO sqlite_master VALUES ('table', 'linked', 'linked', 0,
            'CREATE VIRTUAL TABLE linked USING VirtualOGR(''{source}'')');""",
    )
    assert places(files) == HUTS
    assert_errors(importer.warnings, ("a.gpkg", "'linked' is left out"), ("a.gpkg", "'seen' is"))


def test_a_name_is_only_a_local_path(importer, places, url):
    for name in (f"{url}/other.kml", f"/vsicurl/{url}/other.kml"):
        assert_errors(importer.faults({name: None}), (Path(name), "no such file"))
    lookalike = Path(f"{url}/other.kml")
    lookalike.parent.mkdir(parents=True)
    assert places({str(lookalike): KML}) == HUTS
    assert places({"a.zip!b.kml": KML}) == HUTS
    assert places({"a.zip": zipped({f"/vsicurl/{url}/other.kml": KML})}) == HUTS


def test_an_archive_writes_nothing_outside_the_temporary_folder(places, tmp_path):
    assert places({"a.zip": zipped({f"{'../' * 20}{tmp_path}/b.kml": KML})}) == HUTS
    assert not Path("b.kml").exists()
