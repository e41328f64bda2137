"""The manual's examples run, its links lead somewhere, and its map matches the code."""

import json
import re

import pytest

import gridplan
from gridplan._grading.registry import KINDS
from gridplan_builder import make_task
from gridplan_builder._generate.recipe import load_recipe
from tests.support.docs import ROOT, blocks, run_page, sections, text_of

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "dataset_card.md", *sorted(DOCS.glob("*.md"))]


def links_in(text):
    return re.findall(r"\]\((?!https?:)([^)\s]+)", text)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("building.md#a-first-build", "All 5,128 rows"),
        ("python.md", "An optimal answer"),
        ("ladder.md", "tier tour, difficulty 4"),
        ("streets.md", "tier errands, difficulty 5"),
        ("views.md", "random baseline, coordinates"),
    ],
)
def test_commands(page, words, tmp_path):
    assert words in run_page(page, tmp_path)


@pytest.mark.parametrize(
    "page",
    [
        "python.md",
        "views.md",
        "serving.md#any-other-framework",
        "training.md#the-stream",
        "training.md#the-curriculum",
    ],
)
def test_python(page):
    for example in blocks(page, "python"):
        exec(example, names := {})
        assert names["row"]["id"]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if ".geo." in str(KINDS[kind].rules)])
def test_the_geo_examples_are_optimal(kind):
    sections = {"tour-v1": "ladder.md#tour-v1", "rescue-v2": "geo.md#rescue-v1"}
    (example,) = blocks(sections.get(kind, f"geo.md#{kind}"), "json")
    spec, answer = re.split(r"\n(?=\{)", example)
    result = gridplan.grade(make_task(kind, json.loads(spec)), f"<answer>{answer}</answer>")
    assert result.success, result.detail
    assert result.metrics["path_cost_accuracy"] == (kind != "heuristics-v1")
    assert result.metrics["answer_format_compliance"] == 1


@pytest.mark.parametrize(
    ("page", "kind"),
    [
        ("streets.md", "drive-v1"),
        ("streets.md", "errands-v1"),
        ("carcassonne.md", "carcassonne-edges-v1"),
        ("carcassonne.md", "carcassonne-base-v1"),
    ],
)
def test_the_other_examples_are_optimal(page, kind):
    spec, answer = re.split(r"\n(?=\{)", *blocks(f"{page}#{kind}", "json"))
    result = gridplan.grade(make_task(kind, json.loads(spec)), f"<answer>{answer}</answer>")
    assert result.success
    if page == "carcassonne.md":
        assert result.metrics["claim_correct"], "the example states the wrong score"


def test_the_example_recipe(tmp_path):
    (path := tmp_path / "recipe.toml").write_text(*blocks("building.md", "toml"))
    assert load_recipe(path)["subsets"]["route"]["tiers"] == {"detour": 1, "trap": 3}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for link in links_in(page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in sections(target), link


def test_the_readme_lists_every_page():
    listed = links_in(sections(ROOT / "README.md")["manual"])
    assert {ROOT / link for link in listed} >= set(DOCS.glob("*.md"))


def test_every_path_in_the_map_exists():
    paths = re.findall(r"`([\w.]+/[\w./]*)`", text_of("code.md"))
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


def test_the_map_names_every_subpackage():
    faces = (
        face
        for top in ("cli", "builder", "grader")
        for face in ROOT.glob(f"{top}/*/_*/__init__.py")
    )
    folders = [face.parent.relative_to(ROOT).as_posix() for face in faces]
    unnamed = [each for each in folders if f"`{each}/`" not in text_of("code.md")]
    assert unnamed == []
