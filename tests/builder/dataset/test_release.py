"""The packaged release."""

import pytest

from gridplan._data.dataset import RELEASE, open_dataset
from gridplan._grading.registry import KINDS
from gridplan_builder._dataset.release import derived_files
from gridplan_builder._dataset.shards import dataset_digest
from gridplan_builder._dataset.verifying import verify
from gridplan_builder._dataset.writing import build
from gridplan_builder._generate.recipe import load_recipe
from gridplan_builder._generate.workers import start_workers
from tests.support.building import rows_of
from tests.support.docs import ROOT

CANARY = "gridplan canary"


@pytest.mark.slow
def test_the_default_recipe_rebuilds_it(tmp_path):
    with start_workers(2) as workers:
        manifest, packaged = (
            build(load_recipe(), tmp_path / "out", workers),
            open_dataset().manifest,
        )
    assert manifest["digest"] == packaged["digest"] and manifest["recipe"] == packaged["recipe"]
    assert not manifest["exhausted"]


def test_the_subsets_of_the_first_release_keep_their_rows():
    subsets = open_dataset().manifest["subsets"]
    first = {name: subsets[name] for name in ("route", "route-large", "geo", "carcassonne")}
    assert dataset_digest(first).startswith("4aafd95176a0cb89")


@pytest.mark.slow
def test_it_is_sound():
    with start_workers(2) as workers:
        assert verify(open_dataset(), workers) == []


def test_it_has_the_promised_splits_in_a_size_that_fits_the_wheel():
    source = open_dataset()
    assert {split: source.entry(*split)["rows"] for split in source.splits()} == {
        ("route", "train"): 1024, ("route", "dev"): 128,
        ("route-large", "train"): 1024, ("route-large", "dev"): 256,
        ("geo", "train"): 1024, ("geo", "dev"): 256, ("geo", "core"): 40,
        ("carcassonne", "train"): 1024, ("carcassonne", "dev"): 256,
        ("ladder", "train"): 2048, ("ladder", "dev"): 400,
        ("play", "train"): 1024, ("play", "dev"): 160,
        ("streets", "train"): 1024, ("streets", "dev"): 160,
    }  # fmt: skip
    # The wheel must stay under 6 MB, and the rest of it takes 0.95.
    assert sum(path.stat().st_size for path in RELEASE.rglob("*.*")) < 5_050_000


def test_core_covers_every_geo_kind():
    core = rows_of(None, "geo", "core")
    kinds = {kind for kind in KINDS if ".geo." in str(KINDS[kind].rules)} - {"tour-v1", "rescue-v2"}
    assert {row["kind"] for row in core} == kinds
    assert sorted(open_dataset().entry("geo", "core")["tiers"].values()) == [3] * 7 + [19]


def test_the_canary_is_in_the_card_and_in_no_prompt():
    assert CANARY in (ROOT / "dataset_card.md").read_text(encoding="utf-8")
    source = open_dataset()
    prompts = (row["prompt"] for split in source.splits() for row in source.rows(*split))
    assert not any("canary" in message["content"] for prompt in prompts for message in prompt)


@pytest.mark.slow
def test_the_card_its_picture_and_the_copies_of_the_licence_are_current():
    files = dict(derived_files())
    assert ROOT / "dataset_card.md" in files
    stale = [path.name for path, content in files.items() if path.read_bytes() != content]
    assert not stale, "run `python -m gridplan_builder._dataset.release --keep-rows`"


def test_the_release_keeps_its_digests():
    source = open_dataset()
    found = {
        f"{subset}/{split}": source.entry(subset, split)["digest"][:16]
        for subset in ("ladder", "play", "streets")
        for split in ("train", "dev")
    }
    assert found == {
        "ladder/train": "9becbf27f0f2f385",
        "ladder/dev": "f9eb0e3ed78c41dd",
        "play/train": "a572b847a6a65817",
        "play/dev": "934b74eb022127e7",
        "streets/train": "8f316e6c447507ee",
        "streets/dev": "2f9163cb9b272153",
    }
    assert source.manifest["digest"].startswith("9413ca9c499b6580")
