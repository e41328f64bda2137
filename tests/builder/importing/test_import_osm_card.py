"""The card's credit to OpenStreetMap."""

import json
from pathlib import Path

import pytest
import yaml

from gridplan_builder._importing.osm import tags as osm_tags
from tests.support.hub_server import NAME
from tests.support.osm import Map

pytest_plugins = ["tests.support.importing", "tests.support.hub_client"]

TEXT = Map().xml()


def licence_of(card):
    assert "© [OpenStreetMap contributors](https://www.openstreetmap.org/copyright)" in card
    assert "Open Database License" in card and f"{osm_tags.DAY:%A %d %B %Y}" in card
    return yaml.safe_load(card.split("---")[1])["license"]


@pytest.mark.parametrize(
    ("given", "stated"),
    [(None, "odbl"), ("odbl", "odbl"), ("mit", ["odbl", "mit"]), ("mine", ["odbl", "other"])],
)
def test_the_card_credits_openstreetmap_beside_other_files(importer, given, stated):
    options = ("--license", given) if given else ()
    importer.rows({"a.osm": TEXT, "b.txt": "S.G"}, "--samples", 1, *options)
    assert licence_of(Path("out/README.md").read_text(encoding="utf-8")) == stated
    assert "states no licence" not in importer.err


def test_a_drive_that_is_imported_again_keeps_the_credit(importer):
    (row,) = importer.rows({"a.osm": TEXT}, "--samples", 1)
    importer.rows({"a.jsonl": json.dumps(row)})
    assert licence_of(Path("out/README.md").read_text(encoding="utf-8")) == "odbl"


@pytest.mark.slow
def test_publishing_keeps_the_credit(importer, hub, user):
    importer.rows({"a.osm": TEXT}, "--samples", 2)
    assert user.publish("out") == 0
    assert licence_of(hub.repos[NAME].files["README.md"].decode()) == "odbl"
