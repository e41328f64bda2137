"""The schemas of levels document their parameters, so they must agree with the samplers."""

import json

import pytest

from gridplan_builder._kinds.carcassonne.base_v2.ladder import CarcassonneLevel
from gridplan_builder._kinds.fog.maker import FogLevel
from gridplan_builder._kinds.geo.grid_path.ladder import TerrainLevel
from gridplan_builder._kinds.geo.rescue_v2.ladder import RescueLevel
from gridplan_builder._kinds.geo.tour.ladder import TourLevel
from gridplan_builder._kinds.route.ladder import RouteLevel
from gridplan_builder._sampling.subsets import SUBSETS


@pytest.mark.parametrize(
    ("subset", "tier", "level"),
    [
        ("ladder", "route", RouteLevel),
        ("ladder", "terrain", TerrainLevel),
        ("ladder", "tour", TourLevel),
        ("ladder", "rescue", RescueLevel),
        ("ladder", "carcassonne", CarcassonneLevel),
        ("play", "fog", FogLevel),
    ],
)
def test_each_parameter_is_described_with_its_true_default(subset, tier, level):
    schema = json.loads(SUBSETS[subset].levels_schema.read_bytes())
    for name, own in schema["properties"][tier]["additionalProperties"]["properties"].items():
        own = schema["$defs"][name] if "$ref" in own else own
        assert own["description"], name
        # A fog level takes any number of turns by default.
        default = None if name == "turns" else getattr(level, name, None)
        assert json.dumps(own.get("default")) == json.dumps(default), name
