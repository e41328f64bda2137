"""Places: their names, their encodings, and GeoJSON, Overpass JSON, GPX and WKT."""

import json
from pathlib import Path

import pytest

from tests.support.importing import HUTS, assert_errors, real

pytest_plugins = ["tests.support.importing"]

QUAYS = [("Alder Quay", 61.2, 4.9), ("Birch Haven", 59.4, 5.3), ("Cedar Roads", 43.5, -8.2)]
AIRFIELDS = [
    ("Alder Field", 39.51, -104.21),
    ("Birch Strip", 40.62, -105.4),
    ("Cedar Flats", 38.43, -103.55),
]
STOPS = [("Alder Hut", 46.53, 8.25), ("Birch Col", 46.62, 8.4), ("Depot", 46.51, 8.21)]
PAIR = [("A", 2, 1), ("B", 4, 3)]
NUMBERED = [("Place 1", 2, 1), ("Place 2", 4, 3)]


def feature(coordinates, sort="Point", **properties):
    geometry = coordinates and {"type": sort, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties or None, "geometry": geometry}


def collection(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


def crs(name):
    return {"type": "name", "properties": {"name": name}}


def gpx(body, head=""):
    return f'{head}<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>'


def points(tag):
    return f'<{tag} lat="2" lon="1"/><{tag} lat="4" lon="3"/>'


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("places.geojson", QUAYS),
        ("wkt.csv", QUAYS),
        ("overpass.json", HUTS),
        ("compact-angles.csv", HUTS),
        (
            "huts.gpx",
            [("Lower hut", 46.512, 7.914), ("Saddle", 46.571, 8.021), ("Upper hut", 46.604, 8.077)],
        ),
        (
            "thing-name.csv",
            [
                ("Chalk Head", 50.73, 0.24),
                ("Grey Skerry", 58.61, -3.07),
                ("Gull Point", 50.21, -5.48),
                ("Long Spit", 52.94, 1.31),
            ],
        ),
        (
            "no-name-column.csv",
            [
                ("Place 1", 46.512, 7.914),
                ("Place 2", 46.538, 7.962),
                ("Place 3", 46.571, 8.021),
                ("Place 4", 46.604, 8.077),
            ],
        ),
    ],
)
def test_files_that_people_have(importer, places, name, expected):
    assert places(real(name)) == expected and importer.warnings == []
    assert places({"unnamed.txt": real(name)[name]}) == expected


def test_a_code_page_is_assumed_aloud_and_can_be_named(importer, places):
    files = real("central-european.csv")
    places(files)
    assert_errors(importer.warnings, ("central-european.csv, line 2", "read as Windows-1252"))
    assert "'£¹ka'" in importer.err and "--encoding" in importer.err
    names = [name for name, _, _ in places(files, "--encoding", "cp1250")]
    assert names == ["Małe Wrzosy", "Łąka", "Żabi Staw"] and importer.warnings == []


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Źródło", "cp1250"), ("Šťáhlavy", "cp1250"), ("Москва", "cp1251"), ("東京", "shift_jis")],
)
@pytest.mark.parametrize("end", ["", "\n"])
def test_no_code_page_is_misread_silently(importer, places, name, encoding, end):
    files = {"a.csv": f"name,lat,lon\nA,2,1\n{name},4,3{end}".encode(encoding)}
    importer.run(files, ["--samples", 1])
    assert "--encoding" in importer.err
    assert places(files, "--encoding", encoding)[1] == (name, 4, 3)


@pytest.mark.parametrize(
    "text",
    [
        real("headerless.dat")["headerless.dat"],
        "48.35\t11.78\n41.80\t12.25\n",
        "48.35 11.78 Alder\n41.80 12.25 Birch\n",
        "Alder;48,35;11,78\nBirch;41,80;12,25\n",
        "Alder,48,11\nBirch,41,12\n",
    ],
    ids=["airports", "tabs", "spaces", "semicolons", "whole"],
)
@pytest.mark.parametrize("name", ["a.dat", "a.csv"])
def test_a_table_without_a_header_is_asked_for_one(importer, name, text):
    assert_errors(importer.faults({name: text}), (f"{name}, line 1", "no header row; add one"))


@pytest.mark.parametrize(
    ("text", "expected", "warning"),
    [
        ("id,lat,lon,NAME_EN\n7,2,1,A\n8,4,3,B", PAIR, None),
        ("Owner Name,lat,lon,Station\nx,2,1,A\ny,4,3,B", PAIR, None),
        ("Coast,Beacon,lat,lon\nWest,A,2,1\nWest,B,4,3", PAIR, "taken from 'Beacon'"),
        ("lat,lon\n2,1\n4,3\n2,1\n# checked", NUMBERED, None),
        ("No,lat,lon\n# checked\n1,2,1\n2,4,3\nTotal,6,4", NUMBERED, "a summary"),
        ("id,name,lat,lon\n7,A,2,1\n8,B,4,3\nTotal,,6,4", PAIR, "a summary"),
        ("name,lat,lon\nA\0,2,1\n\x1b[32mB,4,3", PAIR, None),
        ("name,lat,lon\nA,2,1\n,4,3", [PAIR[0], NUMBERED[1]], "has no name"),
        ("name|the_geom\nA|SRID=4326;point z (1 2 9)\nB|POINT(3 4)", PAIR, None),
        ("name,WKT,lat,lon\nA,POINT (9e5 9e5),2,1\nB,,4,3", PAIR, None),
        ("geometry,lat,lon\nPOINT (8 8),2,1\nPOINT (9 9),4,3", NUMBERED, None),
        ("name,geometry\nA,POINT (1 2)\nC,\nB,POINT (3 4)", PAIR, "no position"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_tables_with_any_name_column_or_none(importer, places, text, expected, warning):
    assert places({"a.csv": text}) == expected
    assert [warning in each for each in importer.warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.json", collection(feature([1, 2], Name="A"), feature([3, 4, 99], Name="B")), PAIR),
        ("a.json", json.dumps([feature([1, 2]), feature([3, 4])], sort_keys=True), NUMBERED),
        ("a.jsonl", f"{json.dumps(feature([1, 2]))}\n\x1e{json.dumps(feature([3, 4]))}", NUMBERED),
        ("a.geojson", '{"type": "MultiPoint", "coordinates": [[1, 2], [3, 4]]}', NUMBERED),
        (
            "a.geojson",
            collection(feature([1, 2]), feature([3, 4]), crs=crs("urn:ogc:def:crs:OGC:1.3:CRS84")),
            NUMBERED,
        ),
        ("a.json", collection(feature([1, 2]) | {"type": "feature "}, feature([3, 4])), NUMBERED),
        ("a.wkt", "# mine\nPOINT (1 2)\n\npoint(3 4)", NUMBERED),
        ("a.txt", "MULTIPOINT (\n(1 2),\n(3 4)\n)", NUMBERED),
        ("a.gpx", gpx(f"<rte>{points('rtept')}</rte>", '\n<?xml version="1.0"?>'), NUMBERED),
        ("a.xml", gpx(f"<trk><trkseg>{points('trkpt')}</trkseg></trk>"), NUMBERED),
    ],
    ids=lambda value: str(value)[:9],
)
def test_forms_of_geometries(importer, places, name, text, expected):
    assert places({name: text}) == expected and importer.warnings == []


def test_what_is_no_point_is_left_out_aloud(importer, places):
    line = feature([[0, 0], [1, 1]], "LineString", name="C")
    text = collection(feature([1, 2], name="A"), line, feature(None), feature([3, 4], name="B"))
    assert places({"a.geojson": text}) == PAIR
    assert_errors(
        importer.warnings,
        ("a.geojson, feature 2", "a LineString"),
        ("a.geojson, feature 3", "no position"),
    )
    track = '<trk><trkseg><trkpt lat="9" lon="9"/></trkseg></trk>'
    assert places({"a.gpx": gpx(points("wpt") + track)}) == NUMBERED
    assert_errors(importer.warnings, ("a.gpx", "tracks are left out"))


@pytest.mark.parametrize(
    ("name", "text", "place", "words"),
    [
        ("a.geojson", collection(feature([1, 2]))[:-3], ", line 1", "cut short"),
        ("a.geojson", collection(feature([1])), ", feature 1", "not a GeoJSON geometry"),
        ("a.geojson", collection(feature(["x", 2])), ", feature 1", "not a GeoJSON geometry"),
        ("a.geojson", collection(feature([10**400, 2])), ", feature 1", "not a GeoJSON geometry"),
        ("a.geojson", collection(7), ", feature 1", "not a GeoJSON geometry"),
        ("a.geojson", collection(feature([float("nan"), 2])), ", feature 1", "longitude nan"),
        ("a.geojson", collection(feature([45, 120])), ", feature 1", "check their order"),
        ("a.geojson", collection(feature([1, 2]), crs=crs("EPSG:3857")), ", line 1", "EPSG:3857"),
        ("a.geojson", collection(crs={"type": "link", "href": "a.prj"}), ", line 1", "WGS 84"),
        ("a.geojson", collection(), "", "two different places"),
        ("a.wkt", "POINT (1 2)\nPOINT (3,5 4)", ", line 2", "cannot be read as WKT"),
        ("a.wkt", "POINT (1 2) POINT (3 4)", ", line 1", "cannot be read as WKT"),
        ("a.wkt", "POINT (1 2\nPOINT (3 4)", ", line 1", "not closed"),
        ("a.wkt", "SRID=27700;POINT (1 2)", ", line 1", "SRID=27700"),
        ("a.wkt", "GEOMETRYCOLLECTION (" * 50_000 + ")" * 50_000, ", line 1", "limit of 100"),
        ("a.wkt", "MULTIPOINT (" + "1 2," * 100_000 + "3 4)", ", line 1", "limit of 100,000"),
        ("a.gpx", gpx('<wpt lat="91" lon="1"/>'), ", waypoint 1", "latitude 91"),
        ("a.gpx", gpx('<wpt lat="N" lon="1"/>'), "", "cannot be read as GPX"),
        ("a.gpx", gpx(points("wpt") * 50_001), "", "limit of 100,000"),
        ("a.gpx", gpx('<wpt lon="1"/>'), "", "cannot be read as GPX"),
        ("a.gpx", gpx("\n\n<wpt>"), "", "line 3"),
        ("a.gpx", gpx("&a;", '<!DOCTYPE gpx [<!ENTITY a SYSTEM "a.txt">]>'), "", "DOCTYPE"),
    ],
    ids=lambda value: str(value)[-16:],
)
def test_bad_geometries(importer, name, text, place, words):
    assert_errors(importer.faults({name: text}), (name + place, words))


@pytest.mark.parametrize(
    ("name", "expected", "unused"),
    [
        ("split-degrees.csv", AIRFIELDS, "'ID'"),
        ("hemisphere-column.csv", AIRFIELDS, ""),
        ("stops.csv", STOPS, "'demand', 'ready', 'due'"),
    ],
)
def test_every_column_is_used_or_named(importer, places, name, expected, unused):
    assert places(real(name)) == expected
    assert (importer.unused, importer.warnings) == (unused, [])


def twice(header, row):
    """A table of two places: A is the row, and B is the row with 20 for each 39."""
    return {"a.csv": f"name,{header}\nA,{row}\nB,{row.replace('39', '20')}\n"}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "lat_deg,lat_min,lat_sec,lat_dir,lon_deg,lon_min,lon_sec,lon_dir",
            "39,30,36,S,104,12,36,W",
        ),
        ("latd,latm,lats,latNS,longd,longm,longs,longEW", "39,30,36,s,104,12,36,w"),
        ("LatD,LatM,LatS,NS,LonD,LonM,LonS,EW", "39, 30, 36, S,104, 12, 36, W"),
        (
            "Latitude (degrees),Latitude (minutes),Longitude (degrees),Longitude (minutes)",
            "-39,30.6,-104,12.6",
        ),
        ("deg lat,min lat,sec lat,deg lon,min lon,sec lon", "-39.0,30.0,36.0,W104°,12',36"),
        ("lat,lat_min,lat_sec,lon,lon_min,lon_sec", "-39,30.6,,-104.21,,"),
        ("lat,Lat Hemisphere,lng,Lng Hemisphere", "39.51,South,104.21,Western"),
        ("GPSLatitude,GPSLatitudeRef,GPSLongitude,GPSLongitudeRef", "39.51,S,104.21,W"),
        ("lat,N or S,lon,East/West", "-39.51,S,104.21 W,W"),
        ("lat,lon,Hemisphere", "39.51,-104.21,S"),
        ("lat,lat_deg,lat_min,lon,lon_deg,lon_min", "-39.51,39,30,-104.2,104,12.6"),
        ("lat,lat_dms,lon,lon_dms", ",39°30'36S,-104.21,"),
    ],
    ids=lambda value: value[:24],
)
def test_a_position_may_be_spread_over_columns(importer, places, header, row):
    assert places(twice(header, row)) == [("A", -39.51, -104.21), ("B", -20.51, -104.21)]
    assert (importer.unused, importer.warnings) == ("", [])


def test_less_than_a_degree_keeps_its_sign(places):
    text = "name,lat,lon_deg,lon_min\nA,51,-0,30\nB,52,0,30"
    assert places({"a.csv": text}) == [("A", 51, -0.5), ("B", 52, 0.5)]


@pytest.mark.parametrize(
    ("header", "row", "words"),
    [
        ("lat,lat_deg,lat_min,lon", "39.51,39,45,1", "disagree, with '39.51' and '39 45'"),
        ("lat,lat_ns,lon", "-39.51,N,1", "disagree, with '-39.51' and 'N'"),
        ("lat,lat_dms,lon", "39.51,39°30'36S,1", "disagree"),
        ("lat,lat_dd,lon", "39.51,-39.51,1", "disagree"),
        ("lat,lat_ns,lon", "39.51,W,1", "hemisphere is 'W'; write N or S"),
        ("lat,lat_ns,lon", "39.51,,1", "hemisphere is ''; write N or S"),
        ("lat,lat_min,lon", "39.51,30,1", "do not make one angle"),
        ("lat,lat_min,lat_sec,lon", "39,,36,1", "do not make one angle"),
        ("lat,lat_min,lon", "39,-30,1", "do not make one angle"),
        ("lat,lat_min,lon", "39,75,1", "the latitude is '39 75'"),
    ],
    ids=lambda value: value[:20],
)
def test_columns_that_contradict_each_other(importer, header, row, words):
    faults = importer.faults({"a.csv": f"name,{header}\nA,{row}\n"})
    assert_errors(faults, ("a.csv, line 2", words))


@pytest.mark.parametrize(
    ("header", "row", "place", "words"),
    [
        ("lat,min,lon,min", "39,30,104,12", "", "'min' may hold their minutes"),
        ("lat,,,lon,,", "39,30,36,104,12,36", "", "without a header may hold their minutes"),
        ("lat,dir,lon,dir", "39.51,N,104.21,W", "", "'dir' seems to hold hemispheres"),
        ("lat,,lon,", "39.51,,104.21,West", "", "without a header seems to hold hemispheres"),
        ("lat,lon,side,side", "39.51,104.21,N,W", "", "'side' seems to hold hemispheres"),
        ("lat,,lon,", "39,,104,12", "", "without a header may hold their minutes"),
        ("lat,lon,side", "39.51,104.21,W", "", "'side' seems to hold hemispheres"),
        ("lat,hemisphere,lon,hemisphere", "39.51,N,104.21,W", ", line 1", "two columns"),
        ("lat,lon," + ",".join(map(str, range(998))), "39,1", "", "limit of 1,000 columns"),
    ],
    ids=lambda value: value[:20],
)
def test_a_part_of_a_position_is_not_dropped_for_its_header(importer, header, row, place, words):
    assert_errors(importer.faults(twice(header, row)), ("a.csv" + place, words))


@pytest.mark.parametrize(
    ("header", "row", "unused"),
    [
        ("lat,lon,lat_min,lat_max", "39.5,8,38,40", "'lat_min', 'lat_max'"),
        ("lat,lon,min,open,dlat,notes", "39.5,8,3,N,0.1,", "'min', 'open', 'dlat'"),
        ("x,y,lat,lon,geometry", "4e5,5e6,39.5,8,POINT (1 2)", "'x', 'y', 'geometry'"),
        ("lat,lon,", "39.5,8,7", "a column without a header"),
        ("lat,lon,note,note", "39.5,8,,7", "'note'"),
        ("lat,lon" + "," * 2000, "39.5,8,,7,7", "a column without a header"),
        ("WKT,geometry,depth", "POINT (8 39.5),POINT (1 2),7", "'depth', 'geometry'"),
        ("lat,lon," + ",".join(map(str, range(99))), "39.5,8" + "," * 99 + "7", "'98'"),
    ],
    ids=lambda value: value[:20],
)
def test_other_columns_are_named_and_move_no_place(importer, places, header, row, unused):
    assert places(twice(header, row)) == [("A", 39.5, 8), ("B", 20.5, 8)]
    assert importer.unused == unused


def test_unused_properties_and_tags_are_named(importer, places):
    first = feature([1, 2], name="A", demand=3, note=None)
    second = feature([3, 4], name="B", depth=2.5, window=[8, 18])
    assert places({"a.geojson": collection(first, second)}) == PAIR
    assert importer.unused == "'demand', 'depth', 'window'"
    high = '<wpt lat="2" lon="1"><ele>0</ele></wpt><wpt lat="4" lon="3"/>'
    assert places({"a.gpx": gpx(high)}) == NUMBERED and importer.unused == "'ele'"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("lat,lon", "393036S,1041236W"),
        ("lat,lon", "s393036.00,w1041236.00"),
        ("lat,lon", "3930.6 S,10412.6 W"),
        ("lat,N/S,lon,E/W", "3930.6000,S,10412.6000,W"),
        ("lat,lon", "39-30-36.000S,104-12-36.000W"),
        ("lat,lon", "39-30.6S,104-12.6W"),
        ("lat,lon", "S039.30.36.000,W104.12.36.000"),
        ("lat,lat_dms,lon,lon_dms", "-39.51,393036S,-104.21,1041236W"),
        ("Coordinates", "393036S 1041236W"),
        ("position", "S3930.6W10412.6"),
        ("coords", '"39.51 S, 104.21 W"'),
        ("coordinates", "-393036-1041236+350/"),
    ],
)
def test_packed_angles(importer, places, header, row):
    assert places(twice(header, row)) == [("A", -39.51, -104.21), ("B", -20.51, -104.21)]
    assert (importer.unused, importer.warnings) == ("", [])


def test_packed_angles_keep_their_leading_zeros(places):
    text = "name,coordinates\nA,0030N 00045W\nB,+0030+00045"
    assert places({"a.csv": text}) == [("A", 0.5, -0.75), ("B", 0.5, 0.75)]


@pytest.mark.parametrize(
    ("header", "row", "words"),
    [
        ("lat,lon", "463036,8", "needs all its digits and a letter"),
        ("y,x", "-463036,8", "needs all its digits and a letter"),
        ("lat,lon", "180000N,530000E", "as in 0081236E"),
        ("lat,lon", "466136N,0081236E", "the latitude is '466136N'"),
        ("lat,lon", "463036E,0081236E", "one of N and S"),
        ("lat,N/S,lon,E/W", "5130.6,N,12.6,W", "not packed alike"),
        ("lat,N/S,lon,E/W", "463036,N,11236,E", "not packed alike"),
        ("coordinates", "-33.5 -70.2", "two columns called lat and lon"),
    ],
)
def test_digits_that_could_mean_something_else_are_refused(importer, header, row, words):
    faults = importer.faults({"a.csv": f"name,{header}\nA,{row}\n"})
    assert_errors(faults, ("a.csv, line 2", words))


def test_overpass_data_gets_openstreetmap_s_credit(importer):
    importer.rows(real("overpass.json"))
    card = Path("out/README.md").read_text(encoding="utf-8")
    assert "OpenStreetMap contributors" in card and "license: odbl" in card


def test_overpass_ways_count_by_their_centres_and_not_their_outlines(importer, places):
    elements = [
        {"type": "node", "id": 1, "lat": 2, "lon": 1, "tags": {"name": "A", "shop": "yes"}},
        {"type": "way", "id": 1, "center": {"lat": 4, "lon": 3}, "tags": {"name": "B"}},
        {"type": "way", "id": 2, "nodes": [1, 7], "tags": {"name": "C"}},
        {"type": "node", "id": 7, "lat": 9, "lon": 9},
    ]
    text = json.dumps({"elements": elements, "remark": "runtime error: Query timed out"})
    assert places({"interpreter": text}) == PAIR and importer.unused == "'shop'"
    assert_errors(
        importer.warnings,
        ("interpreter, line 1", "may be incomplete"),
        ("interpreter, element 3", "out center"),
    )


@pytest.mark.parametrize(
    ("element", "words"),
    [({"lat": 2}, "give two numbers"), ({"lat": 91, "lon": 1}, "latitude 91")],
)
def test_bad_overpass_elements(importer, element, words):
    faults = importer.faults({"a.json": json.dumps({"elements": [element]})})
    assert_errors(faults, ("a.json, element 1", words))


def test_an_untagged_way_is_not_taken_for_the_node_with_its_id(places):
    elements = [
        {"type": "node", "id": 1, "lat": 2, "lon": 1, "tags": {"name": "A"}},
        {"type": "way", "id": 7, "nodes": [7, 8], "center": {"lat": 4, "lon": 3}},
    ]
    found = places({"a.json": json.dumps({"elements": elements})})
    assert sorted(place[1:] for place in found) == sorted(place[1:] for place in PAIR)


@pytest.mark.parametrize("form", ["features", "elements"])
def test_places_in_json_may_have_a_property_called_spec(places, form):
    def record(name, latitude, longitude):
        fields = {"name": name, "kind": "port", "spec": "x"}
        if form == "elements":
            return {"type": "node", "lat": latitude, "lon": longitude, "tags": fields}
        point = {"type": "Point", "coordinates": [longitude, latitude]}
        return {"type": "Feature", "properties": fields, "geometry": point}

    assert places({"a.json": json.dumps({form: [record(*place) for place in PAIR]})}) == PAIR


def test_a_task_may_have_fields_that_look_like_geojson(importer):
    task = {"kind": "route-v2", "features": [{"type": "Point"}], "spec": {"board": ["S.G"]}}
    assert len(importer.rows({"a.json": json.dumps(task)})) == 1
