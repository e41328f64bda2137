"""Small builds, and the command line in a process of its own."""

import json
import os
import subprocess
import sys

from gridplan._data.dataset import open_dataset
from gridplan._grading.registry import KINDS
from gridplan_builder._dataset.writing import build
from gridplan_builder._generate import tables
from gridplan_builder._generate.mixing import generate
from gridplan_builder._generate.recipe import load_recipe
from gridplan_builder._generate.workers import INLINE

GRIDPLAN = [sys.executable, "-m", "gridplan_cli"]

RELEASED_KINDS = [kind for kind in KINDS.built_in if kind != "carcassonne-game-v1"]
"""Those with rows in the packaged release."""


def route_recipe(train=32, dev=16, seed=0, subset="route"):
    return load_recipe(None, [subset], {"train": train, "dev": dev}, seed)


def built(out, **settings):
    build(route_recipe(**settings), out)
    return out


def dealt(recipe, key=None, exhausted=None):
    """Rows by split, without writing them."""
    notes = [] if exhausted is None else exhausted
    return {
        split: list(tables.rows_of(picks))
        for _, split, picks in generate(recipe, INLINE, key, notes)
    }


def rows_of(dataset, subset="route", split="dev"):
    return list(open_dataset(dataset).rows(subset, split))


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_bytes())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run(command, env=None, **options):
    return subprocess.run(
        list(map(str, command)),
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
        **options,
    )
