"""The forms of an OpenStreetMap file, and files that are damaged or too large."""

import bz2
import gzip
import lzma
import sys
from pathlib import Path

import osmium
import pytest

from tests.support.importing import assert_errors
from tests.support.osm import Map

pytest_plugins = ["tests.support.importing"]


def as_pbf(text):
    with osmium.SimpleWriter("made.pbf", overwrite=True) as writer:
        osmium.apply(osmium.io.FileBuffer(text.encode(), "osm"), writer)
    return Path("made.pbf").read_bytes()


@pytest.mark.slow
def test_every_form_gives_the_same_tasks_and_the_seed_changes_them(importer):
    text = Map().shops().xml()
    forms = {
        "a.osm.pbf": as_pbf(text),
        "a.OSM.GZ": gzip.compress(text.encode()),
        "a.osm.bz2": bz2.compress(text[:99].encode()) + bz2.compress(text[99:].encode()),
        "a.osm.xz": lzma.compress(text.encode()),
        "map": text,
        "download": as_pbf(text),
    }
    expected = importer.rows({"a.osm": text}, "--samples", 2)
    for name, content in forms.items():
        assert importer.rows({name: content}, "--samples", 2) == expected, name
    assert importer.rows({"a.osm": text}, "--samples", 2, "--seed", 1) != expected


TEXT = Map().xml()
CHANGE = '<osmChange version="0.6"><delete><node id="1" lat="0" lon="0"/></delete></osmChange>'
BAD_FILES = {
    "empty.osm": (lambda: "", "cut short"),
    "cut.osm": (lambda: TEXT[:-300], "cut short"),
    "cut.osm.pbf": (lambda: as_pbf(TEXT)[:-30], "cut short"),
    "flipped.osm.pbf": (lambda: as_pbf(TEXT)[:-30] + bytes(30), "damaged"),
    "cut.osm.gz": (lambda: gzip.compress(TEXT.encode())[:-30], "cut short"),
    "junk.osm.bz2": (lambda: b"BZh9" + bytes(99), "damaged"),
    "page.osm.pbf": (lambda: "<html>Not found</html>", "not OpenStreetMap data"),
    "latitude.osm": (lambda: TEXT.replace('lat="0', 'lat="x'), "damaged"),
    "id.osm": (lambda: TEXT.replace('id="11"', 'id="x"'), "damaged"),
    "a.osc": (lambda: CHANGE, "change or history file"),
    "a.osc.gz": (lambda: gzip.compress(CHANGE.encode()), "change or history file"),
    "change.xml": (lambda: CHANGE, "change or history file"),
    "nothing.osm": (lambda: '<osm version="0.6"/>', "no connected streets"),
    "paths.osm": (lambda: TEXT.replace("residential", "path"), "no connected streets"),
    "ways.osm": (lambda: TEXT.replace('<nd ref="', '<nd ref="7'), "no connected streets"),
    "ring.osm": (lambda: Map(2).xml(), "too few for a task"),
    "road.osm": (lambda: Map(1).node(1, 2, 2).way(1, [1, 11]).xml(), "too few for a task"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_one_line(importer, name):
    content, words = BAD_FILES[name]
    assert_errors(importer.faults({name: content()}), (name, words))


@pytest.mark.parametrize(
    ("name", "head", "mebibytes"),
    [("a.osm", b"<osm ", 512), ("a.pbf", b"\0\0\0\r\n\tOSMHeader", 32), ("a.osm.bz2", b"BZh", 32)],
)
def test_a_large_file_is_refused_unread(importer, name, head, mebibytes):
    with open(name, "wb") as file:
        file.write(head)
        file.truncate(mebibytes * 2**20 + 1)
    assert_errors(importer.faults({name: None}), (name, "over the limit of 32 MiB"))


@pytest.mark.parametrize(
    "limit", ["files.MAX_XML_BYTES", "city.MAX_NODES", "city.MAX_PLACES_AND_RESTRICTIONS"]
)
def test_a_small_file_that_holds_too_much_is_refused(importer, monkeypatch, limit):
    monkeypatch.setattr(f"gridplan_builder._importing.osm.{limit}", 5)
    packed = gzip.compress(Map().shops().xml().encode())
    assert_errors(importer.faults({"a.osm.gz": packed}), ("a.osm.gz", "over the limit"))


def test_without_the_extra_the_error_names_it(importer, monkeypatch):
    monkeypatch.setitem(sys.modules, "osmium", None)
    assert_errors(importer.faults({"a.osm": TEXT}), ("a.osm", "needs the extra `maps`"))
