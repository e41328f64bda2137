"""The manual's examples run, and its links lead somewhere."""

import re

import pytest

from gridplan_builder._generate.recipe import load_recipe
from tests.support.docs import ROOT, blocks, run_page

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    ("page", "words"), [("building.md", "All 5,128 rows"), ("pictures.md", "An optimal answer")]
)
def test_commands(page, words, tmp_path):
    assert words in run_page(page, tmp_path)


@pytest.mark.parametrize("page", ["python.md", "pictures.md"])
def test_python(page):
    (example,) = blocks(page, "python")
    names = {}
    exec(example, names)
    assert names["row"]["id"]


def test_the_example_recipe(tmp_path):
    (path := tmp_path / "recipe.toml").write_text(*blocks("building.md", "toml"))
    assert load_recipe(path)["subsets"]["route"]["tiers"] == {"detour": 1, "trap": 3}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
