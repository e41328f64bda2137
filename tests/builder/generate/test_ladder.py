"""The ladder's promises, its levels in recipes, and choosing tiers and difficulties in a build."""

import json
from collections import Counter
from itertools import product
from random import Random
from statistics import correlation, fmean

import pytest

import gridplan
from gridplan._data.dataset import open_dataset
from gridplan._data.slices import read_slice
from gridplan._grading.grading import read_task
from gridplan_builder import make_task
from gridplan_builder._dataset.verifying import verify
from gridplan_builder._dataset.writing import build
from gridplan_builder._generate.recipe import heldout_key, heldout_recipe, load_recipe
from gridplan_builder._kinds.carcassonne.base_v2.baselines import SEARCHES, picked
from gridplan_builder._kinds.carcassonne.base_v2.ladder import picks_best
from gridplan_builder._kinds.carcassonne.base_v2.minimax import Minimax
from gridplan_builder._tasks.baselines import ESSAY, baseline_scores, mean_scores
from gridplan_builder._tasks.maker import maker_of
from gridplan_cli import main
from tests.support.building import dealt, manifest_of, rows_of
from tests.support.docs import ROOT
from tests.support.oracles.stops import costs_between
from tests.support.samples import tagged

TIERS = ("route", "terrain", "tour", "rescue", "carcassonne")
DEV = rows_of(None, "ladder", "dev")


def specs(tier, level):
    return [json.loads(r["spec"]) for r in DEV if (r["tier"], r["difficulty"]) == (tier, level)]


def labels(rows):
    return Counter((row["tier"], row["difficulty"]) for row in rows)


@pytest.fixture
def recipe(tmp_path):
    def read(text):
        (tmp_path / "recipe.toml").write_text("[subsets.ladder]\n" + text)
        return load_recipe(tmp_path / "recipe.toml")

    return read


def test_dev_has_eight_tasks_a_level_and_train_the_first_seven_levels():
    assert labels(DEV) == dict.fromkeys(product(TIERS, range(1, 11)), 8)
    train = labels(rows_of(None, "ladder", "train"))
    assert train.keys() == set(product(TIERS, range(1, 8))) and set(train.values()) == {58, 59}


@pytest.mark.parametrize(
    ("tier", "size", "first", "last"),
    [
        ("route", lambda spec: len(spec["board"]), 3, 61),
        ("terrain", lambda spec: len(spec["grid"]), 3, 40),
        ("tour", lambda spec: len(spec["sites"]), 2, 64),
        ("rescue", lambda spec: len(spec["victims"]), 2, 50),
        ("carcassonne", lambda spec: len(spec["tiles"]), 1, 3),
    ],
)
def test_a_tier_grows_from_tiny_to_large(tier, size, first, last):
    sizes = [size(spec) for level in range(1, 11) for spec in specs(tier, level)]
    assert sizes == sorted(sizes) and sizes[0] == first and sizes[-8] >= last


def test_only_a_shortest_route_succeeds():
    for row in (row for row in DEV if row["tier"] == "route" and row["difficulty"] < 9):
        (board,), limit = json.loads(row["spec"]).values(), int(row["optimum"])
        ends = [divmod("".join(board).index(end), len(board)) for end in "SG"]
        ground = {
            "grid": [line.replace("S", ".").replace("G", ".") for line in board],
            "neighbours": 4,
        }
        assert costs_between(ground, ends)[0][1] == limit
        assert limit <= 2 or row["difficulty"] > 1
        there_and_back = row["answer"][0] + row["answer"][0].translate(
            str.maketrans("UDLR", "DURL")
        )
        if limit > 1:
            assert (
                gridplan.grade(row, tagged(there_and_back + row["answer"])).verdict == "suboptimal"
            )
        assert "need not be" not in row["prompt"][-1]["content"]


def test_terrain_has_its_optimum_by_another_search():
    for row in (row for row in DEV if row["tier"] == "terrain"):
        spec = json.loads(row["spec"])
        assert costs_between(spec, [spec["start"], spec["goal"]])[0][1] == int(row["optimum"])


def rows_from(tier, level):
    return [row for row in DEV if row["tier"] == tier and row["difficulty"] >= level]


@pytest.mark.slow
@pytest.mark.parametrize("tier", TIERS)
def test_from_level_eight_only_wide_searches_solve_over_a_fifth(tier):
    (scores,) = mean_scores(baseline_scores(rows_from(tier, 8)), lambda _: "all").values()
    wide = {ESSAY, "beam of 10", "beam of 50", "Or-opt with 20 restarts"}
    narrow = {name: share for name, share in scores.items() if name not in wide}
    assert len(narrow) >= 8 and max(narrow.values()) <= 0.2, narrow


@pytest.mark.parametrize("tier", ["route", "terrain"])
def test_the_top_resists_a_narrow_beam_which_solves_the_middle(tier):
    def solved(level, seeds):
        rows = [row for row in DEV if (row["tier"], row["difficulty"]) == (tier, level)]
        beam = maker_of(rows[0]["kind"]).baselines["beam of 10"].policy
        return fmean(
            gridplan.score(row, tagged(beam(read_task(row).problem, Random(seed))))
            for row, seed in product(rows, range(seeds))
        )

    assert solved(5, 1) >= 0.75 and solved(10, 2) <= 0.2


@pytest.mark.parametrize(
    ("tier", "level", "name"),
    [("carcassonne", 5, "best for one turn"), ("terrain", 6, "fewest steps"),
     ("route", 5, "greedy best-first"), ("tour", 4, "nearest neighbour")],
)  # fmt: skip
def test_a_filter_fails_with_ties_and_starts_that_no_sampler_saw(tier, level, name):
    rows = [row for row in DEV if (row["tier"], row["difficulty"]) == (tier, level)]
    policy = maker_of(rows[0]["kind"]).baselines[name].policy
    answers = [
        (row, policy(read_task(row).problem, Random(f"fresh {seed}")))
        for row, seed in product(rows, range(20))
    ]
    assert len({answer for _, answer in answers}) > len(rows)
    assert fmean(gridplan.score(row, tagged(answer)) for row, answer in answers) <= 0.05


@pytest.mark.slow
def test_a_long_rescue_s_deadlines_bind_and_do_not_give_its_plan_away():
    spare, binding, correlations = [], [], []
    for row in rows_from("rescue", 10):
        spec, path = json.loads(row["spec"]), json.loads(row["answer"])["path"]
        victims, limit = spec["victims"], spec["time_limit"]
        spare.append(limit - sum(spec["terrain"]["cost"][r][c] for r, c in path[1:]))
        later = [it for it in victims if it["at"] in path and it["deadline"] > limit / 2]
        correlations.append(
            correlation([path.index(it["at"]) for it in later], [it["deadline"] for it in later])
        )
        free = make_task(
            "rescue-v2", spec | {"victims": [it | {"deadline": limit} for it in victims]}
        )
        binding.append(int(free["optimum"]) > int(row["optimum"]))
    assert min(spare) >= 0 and max(spare) > 0 and all(binding) and abs(fmean(correlations)) < 0.2


def test_choosing_the_moves_is_the_hard_part_of_a_shortlist():
    right = []
    for row in rows_from("carcassonne", 6):
        task = read_task(row)
        position, count = task.problem, task.problem.shortlist
        assert 2 * count < len({placement[:2] for placement in position.placements()})
        is_best = picks_best(Minimax(position).moves(1, count), count)
        ranked = SEARCHES["best for one turn"](position, count)
        right += (is_best(picked(ranked, count, Random(seed))) for seed in range(1, 21))
    assert fmean(right) < 0.05


@pytest.mark.parametrize("tier", TIERS)
def test_but_the_baselines_are_real(tier):
    rows = [row for row in DEV if row["tier"] == tier and row["difficulty"] == 1]
    (scores,) = mean_scores(baseline_scores(rows), lambda _: "all").values()
    assert max(scores.values()) >= 0.75


@pytest.mark.slow
def test_the_shipped_recipe_trains_on_short_routes_and_tests_on_longer_ones(tmp_path, capsys):
    out, words = tmp_path / "out", ["--train", "20", "--dev", "6", "--jobs", "1"]
    assert (
        main(["build", str(ROOT / "examples/short_to_long.toml"), "--out", str(out), *words]) == 0
    )
    train, dev = (rows_of(out, "ladder", split) for split in ("train", "dev"))
    assert sorted(labels(train)) == [("route", level) for level in range(1, 6)]
    assert sorted(labels(dev)) == [("route", level) for level in range(6, 12)]
    assert max(int(row["optimum"]) for row in train) < min(int(row["optimum"]) for row in dev)
    capsys.readouterr()
    assert main(["verify", str(out), "--json", "--jobs", "1"]) == 0
    levels = json.loads(capsys.readouterr().out)["levels"]["ladder"]
    top, bottom = levels["dev"]["route"]["11"], levels["train"]["route"]["1"]
    assert "best backing walker" in top["filters"] and top["scores"]["best backing walker"] == 0
    assert bottom["filters"] == [] and bottom["scores"]["best backing walker"] == 1


OWN_LEVEL = """splits = { dev = 4 }
tiers = { tour = 1 }
difficulties = { dev = [2, 2] }
levels.tour.2 = { size = 5, sites = 4, neighbours = 8, relief = 9, filters = [] }
"""


def test_verify_holds_rows_to_the_levels_in_their_manifest(recipe, tmp_path):
    build(recipe(OWN_LEVEL), out := tmp_path / "out")
    assert [len(json.loads(row["spec"])["sites"]) for row in rows_of(out, "ladder")] == [4] * 4
    assert verify(open_dataset(out)) == []
    for sites, words in ((5, "do not rebuild it"), ("many", "sites is 'many'")):
        manifest = manifest_of(out)
        manifest["recipe"]["subsets"]["ladder"]["levels"]["tour"]["2"]["sites"] = sites
        (out / "manifest.json").write_text(json.dumps(manifest))
        assert words in verify(open_dataset(out))[0]


def test_a_held_out_split_takes_the_levels_of_dev(recipe, tmp_path):
    build(heldout_recipe(recipe(OWN_LEVEL), 3), out := tmp_path / "out", key=heldout_key("s" * 32))
    assert labels(rows_of(out, "ladder", "test")) == {("tour", 2): 3}
    assert verify(open_dataset(out)) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("levels.tour.11 = { size = 9 }", "lacks 'sites'"),
        ("levels.tour.11 = { size = 9, sites = 3, site = 3 }", "did you mean 'sites'"),
        ("levels.tour.11 = { size = 50, sites = 101 }", "must be at most 100"),
        ("levels.tour.0 = { size = 9, sites = 3 }", "a level's number, from 1 to 100"),
        ("levels.tours.1 = { size = 9, sites = 3 }", "did you mean 'tour'"),
        ("levels.tour.3 = { size = 9, sites = 3, filters = ['3-opt'] }", "no filter '3-opt'"),
        (
            "levels.route.11 = { size = 50, layout = 'maze', moves = [5, 9] }",
            "route.11: size is 50",
        ),
        ("levels.route.2 = { size = 5, layout = 'maze', moves = [9, 5] }", "smaller number first"),
        ("levels.rescue.11 = { size = 9, victims = 30 }", "either time_limit or hurry"),
        ("levels.rescue.11 = { size = 9, victims = 9, hurry = 0.8 }", "20 victims or more"),
        ("levels.tour.11 = { size = 9, sites = 3, runs = 0 }", "must be at least 1"),
        ("levels.carcassonne.11 = { placed = [9, 9], tiles = 6 }", "need a table"),
        ("difficulties = { dev = [7, 3] }", "difficulties.dev is .7, 3."),
        ("[subsets.geo]\nlevels.terrain.1 = { size = 3, apart = 2 }", "geo has no levels"),
    ],
)
def test_a_bad_level_is_named(recipe, text, words):
    with pytest.raises(gridplan.GridplanError, match=words):
        recipe(text)


def test_a_level_that_admits_no_task_stops_the_build(recipe):
    text = OWN_LEVEL.replace("sites = 4", "sites = 30").replace("dev", "train")
    with pytest.raises(gridplan.GridplanError, match=r"no task of difficulty 2.*loosen that level"):
        dealt(recipe(text))


def test_a_level_that_runs_out_borrows_from_its_tier_or_stops(recipe):
    text, notes = "splits = { dev = 120 }\ntiers = { route = 1 }\ndifficulties.dev = [1, %d]", []
    counts = labels(dealt(recipe(text % 2), exhausted=notes)["dev"])
    assert counts["route", 1] < 60 and counts.total() == 120
    assert f"(difficulty 1) ran out of distinct tasks after {counts['route', 1]} rows" in notes[0]
    with pytest.raises(gridplan.GridplanError, match="take more difficulties"):
        dealt(recipe(text % 1))


def test_a_table_of_splits_replaces_the_defaults_but_levels_go_one_by_one(recipe):
    plan = recipe("splits = { train = 50 }\ndifficulties.dev = [2, 3]")["subsets"]["ladder"]
    assert plan["splits"] == {"train": 50}
    assert plan["difficulties"] == {"train": [1, 7], "dev": [2, 3]}
    assert list(recipe(OWN_LEVEL)["subsets"]["ladder"]["levels"]["tour"]) == [
        *map(str, range(1, 11))
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("subset", "tier", "levels"),
    [("ladder", "tour", (2, 3)), ("route", "trap", (4, 5)), ("route-large", "9x9", (2, 2)),
     ("geo", "terrain", (1, 1)), ("carcassonne", "edges", (3, 4))],
)  # fmt: skip
def test_a_build_takes_a_slice_of_any_subset(subset, tier, levels, tmp_path):
    words = ["--tier", tier, "--difficulty", "{}-{}".format(*levels), "--train", "8", "--dev", "8"]
    assert main(["build", "--subset", subset, *words, "--jobs", "1", "--out", str(tmp_path)]) == 0
    for split in ("train", "dev"):
        rows = rows_of(tmp_path, subset, split)
        assert len(rows) == 8 and labels(rows).keys() == {(tier, level) for level in levels}
        assert all(gridplan.score(row, tagged(row["answer"])) for row in rows)
    assert verify(open_dataset(tmp_path)) == []


def test_a_slice_alone_picks_the_subsets_that_have_it():
    def subsets(tiers=None, difficulty=None, named=()):
        return list(load_recipe(None, named, part=read_slice(tiers, difficulty))["subsets"])

    assert subsets("terrain") == ["geo", "ladder"]
    assert (subsets(None, (6, 8)), subsets("tour")) == (["ladder", "play", "streets"], ["ladder"])
    with pytest.raises(gridplan.GridplanError, match=r"no tier 'tour'; choose from direct"):
        subsets("tour", named=["route"])
    with pytest.raises(gridplan.GridplanError, match=r"no task of difficulty 6.*trap \(2 to 5\)"):
        subsets(None, 6, ["route", "ladder"])


@pytest.mark.slow
def test_large_rescues_and_deep_endings_verify(recipe, tmp_path):
    text = (
        "splits = { dev = 2 }\ntiers = { rescue = 1, carcassonne = 1 }\ndifficulties.dev = [10, 10]"
    )
    build(recipe(text), out := tmp_path / "out")
    assert verify(open_dataset(out)) == []
