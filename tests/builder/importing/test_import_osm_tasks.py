"""The drives and errands that are sampled from an OpenStreetMap town."""

import json
import math
from itertools import pairwise

import pytest

from gridplan._data.dataset import open_dataset
from gridplan_builder._dataset.verifying import verify
from tests.support.osm import Map

pytest_plugins = ["tests.support.importing"]


def test_a_town_gives_both_kinds_and_says_what_it_left_out(importer):
    plan = Map().shops().way(1112, highway="steps").restriction("no_left_turn", "from:w2333")
    rows = importer.rows({"a.osm": plan.node(900, 1, 1, shop="pet").xml()}, "--samples", 12)
    assert len(rows) == 12 and verify(open_dataset("out")) == []
    assert {row["kind"] for row in rows} == {"drive-v1", "errands-v1"}
    for words in ("ways left out: 1 not", "restrictions left out: 1 inc", "places left out: 1 wi"):
        assert words in importer.err
    for spec in (json.loads(row["spec"]) for row in rows if row["tier"] == "drive"):
        ids = spec["osm_ids"]
        for here, there, seconds in spec["segments"]:
            assert seconds >= 10 * math.dist(plan.nodes[ids[here]][:2], plan.nodes[ids[there]][:2])
    for spec in (json.loads(row["spec"]) for row in rows if row["tier"] == "errands"):
        for place in spec["places"][1:]:
            assert place["name"].startswith("Shop ") and place["open"] == [[480, 1080]]


def test_travel_times_follow_the_streets(importer):
    plan = Map(4)
    for number in plan.ways:
        plan.way(number, maxspeed="4.5")
    for index, spot in enumerate([(1.1, 0.9), (4.2, 3)]):
        plan.node(900 + index, *spot, shop="bakery", name="Rye", opening_hours="24/7")
    (spec,) = (it for it in importer.specs({"a.osm": plan.xml()}, "--samples", 2) if "travel" in it)
    # Five blocks of 100 s, and two minutes to park.
    assert spec["travel"][1][2] == spec["travel"][2][1] == 11


def test_a_drives_town_grows_with_its_level(importer):
    sizes = {}
    for row in importer.rows({"a.osm": Map(9).xml()}, "--samples", 6):
        sizes[row["difficulty"]] = len(json.loads(row["spec"])["junctions"])
    assert len(sizes) > 4 and sizes[1] < 10
    assert all(sizes[low] < sizes[high] for low, high in pairwise(sorted(sizes)))
    assert "it gives only drives" in importer.err


def test_no_two_drives_share_their_ends_and_shared_streets_get_a_warning(importer):
    files, options = {"a.osm": Map(4).xml()}, ("--samples", 500, "--split", "hash")
    rows = [*importer.rows(files, *options), *open_dataset("out").rows("custom", "train")]
    specs = [json.loads(row["spec"]) for row in rows]
    assert len({(it["osm_ids"][it["start"]], it["osm_ids"][it["goal"]]) for it in specs}) == len(
        rows
    )
    assert "train and dev share streets" in importer.err and "ran out at" in importer.err


@pytest.mark.slow
def test_helsinki_imports_and_verifies(reference, importer):
    rows = importer.rows({str(reference / "osm" / "helsinki.osm.pbf"): None}, "--samples", 20)
    assert len(rows) == 20 and verify(open_dataset("out")) == []
    for tier in ("drive", "errands"):
        assert {row["difficulty"] for row in rows if row["tier"] == tier} >= {1, 2, 3, 4, 5}
