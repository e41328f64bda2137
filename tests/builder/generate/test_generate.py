"""Which rows a recipe gives."""

import json
from collections import Counter

import pytest

from gridplan import GridplanError
from gridplan_builder._generate import mixing, scheduling
from gridplan_builder._generate.recipe import load_recipe
from gridplan_builder._sampling.subsets import SUBSETS
from tests.support.building import dealt, route_recipe


def look_alikes(row):
    """Every turned, mirrored and reversed copy of a board."""
    board = json.loads(row["spec"])["board"]
    for _ in range(4):
        board = ["".join(line) for line in zip(*board[::-1], strict=True)]
        for lines in (board, board[::-1]):
            yield (text := "/".join(lines))
            yield text.translate(str.maketrans("SG", "GS"))


@pytest.mark.slow
def test_splits_are_disjoint_across_seeds_and_symmetries():
    builds = [dealt(route_recipe(4000, 1000, seed)) for seed in (1, 2)]
    forms = [{s: [min(look_alikes(row)) for row in rows] for s, rows in b.items()} for b in builds]
    for each in forms:
        assert len({*each["train"], *each["dev"]}) == 5000
    train, dev = ({form for each in forms for form in each[split]} for split in ("train", "dev"))
    assert not train & dev
    assert len(dev) < 2000, "the seeds never met, so a leak could not have shown"


def test_a_smaller_build_is_a_prefix_of_a_larger():
    small, large = dealt(route_recipe(50, 10)), dealt(route_recipe(400, 60))
    assert small == {"train": large["train"][:50], "dev": large["dev"][:10]}


def test_the_size_of_the_units_does_not_change_the_rows(monkeypatch):
    usual = dealt(route_recipe(3000, 0))
    monkeypatch.setattr(scheduling, "ROWS_AHEAD", 64)
    assert dealt(route_recipe(3000, 0)) == usual


def test_every_prefix_is_a_fair_sample():
    seen = Counter()
    for count, row in enumerate(dealt(route_recipe(200, 0))["train"], 1):
        seen[row["tier"]] += 1
        for tier, weight in {"direct": 2, "detour": 5, "trap": 9}.items():
            assert abs(seen[tier] - count * weight / 16) <= 1


def test_the_rest_make_up_for_a_part_that_ends():
    parts = [(2, iter("aaaaaaa")), (1, iter("b")), (1, iter("cccc"))]
    assert "".join(mixing.interleave(parts)) == "abcaacaacaac"


@pytest.fixture
def scarce(monkeypatch):
    """Leaves the trap tier its longest routes, of which dev has few."""

    def keep(*labels):
        strata = [each for each in SUBSETS["route"].samplers["trap"] if each.label in labels]
        monkeypatch.setitem(SUBSETS["route"].samplers, "trap", strata)
        recipe = route_recipe(0, 2000)
        recipe["subsets"]["route"]["tiers"] = {"trap": 1}
        return recipe

    return keep


def test_a_stratum_that_runs_out_is_made_up_for_and_reported(scarce):
    notes = []
    rows = dealt(scarce("9 moves", "14 moves"), exhausted=notes)["dev"]
    given = sum(row["optimum"] == "14" for row in rows)
    assert len({row["id"] for row in rows}) == 2000
    assert len(notes) == 1 and f"14 moves) ran out of distinct tasks after {given} rows" in notes[0]


def test_a_recipe_may_ask_to_stop_instead(scarce):
    with pytest.raises(GridplanError, match=r"route/dev/trap.*14 moves.*borrow"):
        dealt(scarce("9 moves", "14 moves") | {"on_exhausted": "fail"})


def test_a_tier_that_runs_out_says_so(scarce):
    with pytest.raises(GridplanError, match="so has the rest of the tier"):
        dealt(scarce("14 moves"))


RECIPE = "seed = 7  # caf\xe9\n[subsets.route]\nsplits = { train = 8 }\ntiers = { trap = 1 }\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_recipe_replaces_the_defaults_that_it_names(tmp_path, encoding):
    (path := tmp_path / "mine.toml").write_text(RECIPE, encoding, newline="\r\n")
    recipe = load_recipe(path, counts={"dev": 2})
    assert recipe["seed"] == 7 and list(recipe["subsets"]) == ["route"]
    tiers = {split: [row["tier"] for row in rows] for split, rows in dealt(recipe).items()}
    assert tiers == {"train": ["trap"] * 8, "dev": ["trap"] * 2}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("sead = 1", "did you mean 'seed'"),
        ("seed = ", "is not TOML"),
        ("seed = nan", "recipe.seed"),
        ("seed = 2026-01-01", "recipe.seed"),
        ("[subsets.maze]", "no subset 'maze'"),
        ("[subsets.route]\ntiers = { hard = 1 }", "choose from direct, detour, trap"),
        ("[subsets.route]\ntiers = { trap = 0 }", "weight 0"),
        ("[subsets.route]\nsplits = { test = 5 }", "unknown field 'test'"),
        ("[subsets.route]\nsplits = { train = 99999999 }", "at most 10000000"),
        ("#" * 2_000_000, "the limit for a recipe"),
    ],
    ids=range(11),
)
def test_a_bad_recipe_names_its_file_and_fault(tmp_path, text, words):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(GridplanError) as raised:
        load_recipe(path)
    assert "mine.toml" in str(raised.value) and words in str(raised.value)
