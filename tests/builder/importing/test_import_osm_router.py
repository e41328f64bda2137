"""Drives in real towns, against the outside router pyroutelib3."""

import json
import math
from dataclasses import replace
from itertools import pairwise, permutations
from pathlib import Path
from random import Random

import osmium
import pytest

from gridplan._kinds.streets.drive import parse
from gridplan_builder._kinds.streets.routing import Router
from tests.support.osm import Whole

pytest_plugins = ["tests.support.importing"]

CLASSES = "motorway trunk primary secondary tertiary unclassified residential living_street"
SECONDS_A_METRE = 4.5
"""At a limit of 1 km/h, which makes the rounding to whole seconds negligible."""


def at_one_speed(source, copy):
    with osmium.SimpleWriter(copy) as writer:
        for each in osmium.FileProcessor(source):
            tags = {key: value for key, value in each.tags if not key.startswith("maxspeed")}
            writer.add(each.replace(tags=tags | {"maxspeed": "1"}) if each.is_way() else each)
    return copy


def outside_router(path):
    """The metres of pyroutelib3's shortest drive between two nodes."""
    library = pytest.importorskip("pyroutelib3")

    class ThroughTraffic(library.osm.CarProfile):
        def is_allowed(self, tags):
            return super().is_allowed(tags) and "destination" not in map(tags.get, self.access)

    profile = ThroughTraffic(penalties=dict.fromkeys(CLASSES.split(), 1.0))
    with path.open("rb") as file:
        graph = library.osm.Graph.from_file(profile, file, "xml")

    def metres(start, goal):
        # It applies a restriction by cloning the restriction's nodes.
        goals = [node.id for node in graph.nodes.values() if node.osm_id == goal]
        routes = (library.find_route_without_turn_around(graph, start, each) for each in goals)
        kilometres = (sum(graph.edges[a][b] for a, b in pairwise(it)) for it in routes if it)
        return 1000 * min(kilometres, default=math.inf)

    return metres


@pytest.mark.slow
@pytest.mark.parametrize("name", ["helsinki", "moscow"])
def test_drives_agree_with_an_outside_router(reference, importer, name):
    path = at_one_speed(reference / "osm" / f"{name}.osm.pbf", Path("town.osm"))
    metres = outside_router(path)
    whole = Whole(path)
    town, ids = whole.town, whole.ids
    pairs = Random(0).sample(list(permutations(range(len(ids)), 2)), 900)
    expected = {(start, goal): metres(ids[start], ids[goal]) for start, goal in pairs}

    def shorter_and_longer(town):
        excess = [
            Router(town, start).seconds_to(goal) / SECONDS_A_METRE - length
            for (start, goal), length in expected.items()
        ]
        return sum(each < -2 for each in excess), sum(each > 2 for each in excess)

    shorter, longer = shorter_and_longer(town)
    # We drop a street that no legal turn enters or leaves. It can still begin or end a drive.
    assert shorter == 0 and longer <= 12
    two_way = {(there, here): time for (here, there), time in town.seconds.items()} | town.seconds
    assert shorter_and_longer(replace(town, banned=frozenset()))[0] > 10
    assert shorter_and_longer(replace(town, seconds=two_way))[0] > 100

    # A task has only part of the town, and closures, so its drive can only be longer.
    for row in importer.rows({"town.osm": None}, "--samples", 30):
        spec = json.loads(row["spec"])
        if row["tier"] == "drive" and (seconds := json.loads(row["optimum"])):
            drive, ids = parse(spec), spec["osm_ids"]
            assert seconds / SECONDS_A_METRE > metres(ids[drive.start], ids[drive.goal]) - 2
