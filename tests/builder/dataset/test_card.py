"""A dataset's card, as a Markdown renderer reads it."""

import json

from markdown_it import MarkdownIt

from gridplan_builder import make_task
from gridplan_builder._dataset.writing import build, write_dataset
from gridplan_builder._generate.recipe import heldout_key, heldout_recipe
from gridplan_builder._generate.tables import grouped_rows
from tests.support.building import built, manifest_of, route_recipe, rows_of


def card_in(folder):
    return (folder / "README.md").read_text(encoding="utf-8")


def card_of(row, folder):
    write_dataset(folder, [("custom", "dev", grouped_rows([row]))])
    return card_in(folder)


def code_in(card):
    return [each.content for each in MarkdownIt().parse(card) if each.tag == "code"]


def test_it_loads_shows_and_cites_its_own_dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    folder = built(tmp_path / "gridplan", subset="route-large", seed=3)
    program, columns, prompt, citation = code_in(card_in(folder))
    exec(program, names := {})
    shown = json.loads(columns) | {"prompt": [{"role": "user", "content": prompt.rstrip()}]}
    row = names["row"]
    assert shown.pop("spec")[:300] == row.pop("spec")[:300] and shown == row
    assert citation.startswith("@misc{") and manifest_of(folder)["digest"][:16] in citation
    assert "](families.svg)" in card_in(folder) and (folder / "families.svg").exists()


def test_an_imported_rows_text_stays_text(tmp_path):
    name = "MARK\n```\r# <img src=x> [a](b) {{ 7 * 7 }}"
    row = make_task("great-circle-v1", {"start": [name, 1, 2], "goal": ["", 3, 4]})
    row["prompt"][0]["content"] += f"\n\n{name}"
    card = card_of(row, tmp_path / "out")
    assert "".join(code_in(card)).count("MARK") == card.count("MARK") == 3
    assert "".join(code_in(card)).count("{{ 7 * 7 }}") == 3
    assert "<img src=x" not in MarkdownIt().render(card)


def test_a_huge_row_is_shortened(tmp_path):
    row = make_task(
        "route-v1", {"board": ["S" + "." * 998 + "G"] + ["." * 1000] * 99, "max_moves": 999}
    )
    card = card_of(row, tmp_path / "out")
    assert len(card) < 10_000 and f"({len(row['spec']):,} characters in all)" in card


def test_a_held_out_card_shows_no_task(tmp_path):
    build(heldout_recipe(route_recipe(), 8), tmp_path / "out", key=heldout_key("secret" * 6))
    card = card_in(tmp_path / "out")
    assert "shows no task" in card and len(code_in(card)) == 2
    assert not any(row["id"] in card for row in rows_of(tmp_path / "out", split="test"))


def test_an_imported_card_gives_the_best_baseline_and_the_environment_s_tags(tmp_path):
    card = card_of(make_task("route-v2", {"board": ["S..G"]}), tmp_path / "out")
    assert "each tier's best solves 100%" in card and "- rl-environment\n" in card
