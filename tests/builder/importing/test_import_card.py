"""An imported dataset's card and licence, in its folder and on the Hub."""

import json
import zipfile
from pathlib import Path

import pytest
import yaml

from gridplan._data.dataset import open_dataset
from gridplan_builder._dataset.verifying import verify
from tests.support.docs import ROOT
from tests.support.hub_server import NAME

pytest_plugins = ["tests.support.importing", "tests.support.hub_client"]

OURS = {"LICENSE", "NOTICE", "families.svg"}


def imported_card(importer, *options):
    importer.rows({"a.txt": "S.G"}, *options)
    return Path("out/README.md").read_text(encoding="utf-8")


def licence_in(card):
    header = yaml.safe_load(card.split("---")[1])
    return {key: value for key, value in header.items() if key.startswith("license")}


def first_release(folder):
    with zipfile.ZipFile(ROOT / "tests/stored/format-1/imported.zip") as archive:
        archive.extractall(folder)
    return next(folder.rglob("manifest.json")).parent


def test_it_claims_nothing_of_ours(importer):
    card = imported_card(importer)
    assert licence_in(card) == {} and "No licence is stated" in card
    assert "--license" in importer.err
    for word in ("apache", "ladder", "carcassonne", "tennessee", "canary", "gridplan authors"):
        assert word not in card.lower()
    assert not OURS & {path.name for path in Path("out").iterdir()}
    assert verify(open_dataset("out")) == []


def test_its_program_runs(importer, tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    program = imported_card(importer).split("```")[1].removeprefix("python")
    exec(program.replace("FOLDER", "out"), names := {})
    assert json.loads(names["row"]["spec"])["board"] == ["S.G"]


@pytest.mark.parametrize(
    ("given", "stated"),
    [
        ("CC BY 4.0", {"license": "cc-by-4.0"}),
        ("OGL-UK-3.0", {"license": "other", "license_name": "ogl-uk-3.0"}),
    ],
)
def test_it_states_the_licence_that_is_given(importer, given, stated):
    card = imported_card(importer, "--license", given)
    assert licence_in(card) == stated and f"licence as `{[*stated.values()][-1]}`" in card
    assert "--license" not in importer.err


@pytest.mark.parametrize("given", ["", "<b>mine</b>", "a---b", "`a`", "a" * 65])
def test_a_licence_is_an_identifier(importer, given):
    with pytest.raises(SystemExit):
        importer.run({"a.txt": "S.G"}, ["--licence", given])
    assert "not a licence's identifier" in importer.capsys.readouterr().err


@pytest.mark.slow
def test_publishing_adds_no_licence(importer, hub, user):
    card = imported_card(importer, "--license", "odbl")
    assert user.publish("out") == 0
    files = hub.repos[NAME].files
    assert files["README.md"].decode() == card and not OURS & files.keys()


def test_an_import_by_the_first_release_is_published_without_our_licence(tmp_path, hub, user):
    folder = first_release(tmp_path / "old")
    assert user.publish(folder) == 0 and "stay behind" in user.out
    files = hub.repos[NAME].files
    assert licence_in(files["README.md"].decode()) == {} and not OURS & files.keys()
    assert user("gridplan_cli.main", ["verify", NAME, "--jobs", "1"]) == 0
    assert user.publish(folder) == 0 and "Already published" in user.out


def test_its_card_is_kept_if_its_owner_edited_it(tmp_path, hub, user):
    card = first_release(tmp_path / "old") / "README.md"
    card.write_bytes(card.read_bytes().replace(b"apache-2.0", b"odbl"))
    assert user.publish(card.parent) == 0 and "check the licence" in user.out
    files = hub.repos[NAME].files
    assert files["README.md"] == card.read_bytes() and not {"LICENSE", "NOTICE"} & files.keys()
