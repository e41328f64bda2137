"""The readers of JSON, boards, Moving AI files and waypoints."""

import json
from pathlib import Path

import pytest

from gridplan import GridplanError
from gridplan_builder._importing.places import read_degrees
from tests.support.importing import assert_faults, example

pytest_plugins = ["tests.support.importing"]

SPEC = {"board": ["S#G", "..."], "max_moves": 5}
TASK = {"kind": "route-v1", "spec": SPEC}
LINE = json.dumps(TASK)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(TASK, indent=2),
        json.dumps([TASK], indent=2),
        json.dumps({"tasks": [TASK]}),
        json.dumps({"Kind": "Route-V1 ", "SPEC": json.dumps(SPEC), "tier": None, "by": "me"}),
        f"```json\n// mine\n[{LINE},]\n```",
        LINE.replace(" ", " " * 3000).replace("5", "5.0"),
    ],
    ids=["object", "list", "wrapped", "loose", "fenced", "long"],
)
def test_forms_of_json(importer, text):
    assert importer.specs({"a.json": text}) == [SPEC]


def test_each_bad_json_line_is_named(importer):
    lines = {
        LINE[:-1]: "cut short",
        LINE.replace('"spec"', '"sepc"'): "did you mean 'spec'",
        LINE.replace("5", "NaN"): "spec.max_moves is nan",
        LINE.replace("5", "2"): "takes 4 moves",
        LINE.replace("5", "5" * 5000): "digits",
        LINE.replace("5", '5, "max_moves": 6'): "given twice",
        LINE.replace("5", '5, "max_move": 6'): "unknown field 'max_move'",
        LINE.replace('"', "'"): "not valid JSON at column 2",
        LINE.replace("route", "rout"): "there is no kind",
        LINE.replace("...", ".."): "one length",
        json.dumps(TASK | {"max_moves": 3}): "outside the spec",
        json.dumps(TASK | {"tier": "a/b"}): "tier is",
        json.dumps(TASK | {"difficulty": [9]}): "difficulty is",
        json.dumps(TASK | {"spec": "S.G"}): "not valid JSON",
        "7": "not a task",
    }
    assert_faults(
        importer.faults({"a.jsonl": "\n".join([LINE, *lines])}),
        *((f"a.jsonl, line {line}", words) for line, words in enumerate(lines.values(), 2)),
    )


def test_faults_in_a_list_have_lines_too(importer):
    text = json.dumps([TASK, TASK | {"kind": 3}, TASK], indent=1).replace("5", "5 5", 1)
    assert_faults(
        importer.faults({"a.json": text[:-1]}),
        ("a.json, line 9, task 1", "not valid JSON"),
        ("a.json, line 12, task 2", "no kind"),
        ("a.json, line 22", "never closed"),
    )


@pytest.mark.parametrize("chunk", [1, 7, 300])
def test_faults_keep_their_places_however_the_file_is_cut_into_reads(importer, monkeypatch, chunk):
    text = json.dumps([TASK] * 12, indent=4).replace("5", "5 5")
    monkeypatch.setattr("gridplan_builder._files.json_records._CHUNK", chunk)
    monkeypatch.setattr("gridplan_builder._files.json_records._LOOKAHEAD", 32)
    assert_faults(
        importer.faults({"a.json": text}),
        *((f"a.json, line {9 + 10 * n}, task {n + 1}", "at column 28") for n in range(12)),
    )


def test_json_past_the_limits_is_refused(importer):
    depths = (20, *range(900, 1000, 3), 1490, 9990, 100_000)
    nested = "\n".join(LINE.replace("5", "[" * depth + "]" * depth) for depth in depths)
    faults = importer.faults({"a.jsonl": nested})
    assert len(faults) == len(depths) and all("more than 12 deep" in each for each in faults)
    huge = LINE.replace("...", "." * 2**24)
    assert_faults(importer.faults({"a.jsonl": huge}), ("a.jsonl, line 1", "over the limit"))


@pytest.mark.parametrize(
    "text",
    [
        "  s#g  \n  ...\n \n\n",
        "S # G\n. . .",
        "S\t#\tG\n.\t.\t.\n\t\t\n",
        "My boards\n\n# Board 1\nS#G\n…",
        "```text\n1.\nS#G\n...\n```",
    ],
)
def test_forms_of_boards(importer, text):
    assert importer.specs({"a.txt": text}) == [SPEC]


def test_a_boards_own_move_limit_beats_the_option(importer):
    specs = importer.specs({"a.txt": "Max moves = 7\nS.G\n\nS..G"}, "--max-moves", 9)
    assert {spec["board"][0]: spec["max_moves"] for spec in specs} == {"S.G": 7, "S..G": 9}


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("..\nS.G\n...", 1, "2 cells and others 3"),
        ("#ab##\nS...G", 1, "cell 2 is 'a'"),
        ("XXX\nS.G", 1, "cell 1 is 'X'"),
        ("S.G\nabc", 2, "cell 1 is 'a'"),
        ("###\nS G", 2, "cell 2 is ' '"),
        ("S.G\n..S", 1, "2 start cells (lines 1, 2)"),
        ("S..", 1, "0 goal cells"),
        ("max_moves: lots\nS.G", 1, "whole number"),
        ("S.G\n" + "...\n" * 1024, 1, "limit of 1,024"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_bad_boards(importer, text, line, words):
    assert_faults(importer.faults({"a.txt": text}), (f"a.txt, line {line}", words))


def test_x_is_the_column_and_the_map_may_be_named_from_elsewhere(importer):
    Path("maps").mkdir()
    files = {"a.scen": "version 1.0\n0 C:\\my maps\\yard.map 8 6 4 2 6 2 9.41\n"}
    assert_faults(importer.faults(files), ("a.scen, line 2", "is missing"))
    (spec,) = importer.specs({"maps/yard.map": example("yard.map")} | files)
    assert (spec["start"], spec["goal"], spec["grid"][3]) == ([2, 4], [2, 6], ".##..#..")


def test_bad_scenarios_and_maps(importer):
    lines = {
        "8 6 4 2 6 2 9.42": "published length is 9.42, but the shortest path is 9.4142136",
        "8 6 4 2 6 2 9": "published length is 9,",
        "8 6 1 1 6 2 9": "start (x 1, y 1) is a blocked cell",
        "8 6 0 0 8 2 9": "goal (x 8, y 2) is off the map",
        "6 8 0 0 1 0 1": "its map is 8 by 6",
        "8 6 0 0": "no scenario",
    }
    files = {
        "a.scen": "".join(f"0 yard.map {line}\n" for line in lines),
        "yard.map": example("yard.map"),
        "b.map": "type octile\nheight 3\nwidth 2\nmap\n.x\n...\n",
        "c.map": "type octile\nheight 99999\nwidth 2\nmap\n",
    }
    assert_faults(
        importer.faults(files),
        *((f"a.scen, line {line}", words) for line, words in enumerate(lines.values(), 1)),
        ("b.map", "name its .scen"),
        ("b.map, line 4", "2 rows follow"),
        ("b.map, line 5", "cell 2 is 'X'"),
        ("b.map, line 6", "3 cells"),
        ("c.map", "name its .scen"),
        ("c.map, line 4", "limit"),
    )


def test_scenarios_too_large_in_all_are_refused_before_solving(importer):
    files = {
        "a.map": "type octile\nheight 1024\nwidth 1024\nmap\n" + ("." * 1024 + "\n") * 1024,
        "a.scen": "0 a.map 1024 1024 0 0 1 0 1\n" * 4097,
    }
    assert_faults(importer.faults(files), ("a.scen", "--samples"))


@pytest.mark.parametrize(
    ("name", "samples"), [("arena", 10_000), ("random-32-32-10", 10_000), ("Berlin_0_256", 12)]
)
def test_the_published_benchmarks_import(importer, reference, name, samples):
    path = reference / "movingai" / f"{name}.map.scen"
    lines = path.read_text().splitlines()
    rows = importer.rows({str(path): None}, "--samples", samples, "--jobs", 1)
    assert len(rows) + len(importer.report["duplicates"]) == min(samples, len(lines) - 1)
    places = {task["id"]: int(task["from"].split()[-1]) for task in importer.report["tasks"]}
    for row in rows:
        published = float(lines[places[row["id"]] - 1].split()[-1])
        assert float(row["optimum"]) == pytest.approx(published, abs=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "-33.5",
        " \u221233,5 ",
        "33.5 s",
        "S33.5°",
        "33°30'S",
        "33º 30\u2032 0\u2033 S",
        "-33 30 00",
        "-33:30",
        "-3.35E+01",
        "'-33.5",
        '="-33.5"',
    ],
)
def test_forms_of_degrees(text):
    assert read_degrees("latitude", text) == -33.5


@pytest.mark.parametrize(
    "text", ["", "NaN", "inf", "90.1", "33.5 E", "-33.5 S", "N33S", "33°61'", "48.856.614", "4, 5"]
)
def test_bad_degrees(text):
    with pytest.raises(GridplanError, match="the latitude is"):
        read_degrees("latitude", text)


def test_a_spreadsheets_table_reads_like_a_clean_one(importer):
    places = [line.split(",") for line in example("harbours.csv").replace(".", "·").splitlines()]
    saved = "Häfen;;\n;;\nLongitude (deg);Depth;STATION; Lat \n°E;m;;°N\n" + "".join(
        f"{east};9;{name} ;{north}\n;;;\n".replace("·", ",") for name, north, east in places[:0:-1]
    )
    files = {"a.csv": (saved + "# checked\n1;;Average;2\n").encode("cp1252")}
    clean = importer.rows({"b.csv": example("harbours.csv")}, "--samples", 6)
    assert importer.rows(files, "--samples", 6) == clean
    assert {row["kind"] for row in clean} == {"great-circle-v1", "utm-v1", "waypoints-v1"}
    assert importer.rows(files, "--samples", 6, "--seed", 1) != clean


def test_two_places_yield_tasks(importer):
    specs = importer.specs({"a.csv": "name,lat,N/S,lon,E/W\nA,10,S,20,W\nB,11,S,21,W\n"})
    journey = next(spec for spec in specs if spec.keys() == {"start", "goal"})
    assert sorted(journey.values()) == [["A", -10, -20], ["B", -11, -21]]
    assert "distinct tasks ran out" in importer.err


def test_bad_waypoints(importer):
    files = {
        "a.csv": "name,lat,lon\nA,48,85,2,35\n,1,2\nC,1,200\nD,1\n",
        "b.csv": "name,lat,lon\nA,1,2\nB,1,2\n",
        "c.csv": "name,latitdue,lon\nA,1,2\n",
        "d.csv": "name,lat,lon\n" + "A,1,2\n" * 100_001,
    }
    assert_faults(
        importer.faults(files),
        ("a.csv, line 2", "5 cells"),
        ("a.csv, line 3", "the name is ''"),
        ("a.csv, line 4", "take 360"),
        ("a.csv, line 5", "longitude is empty"),
        ("b.csv", "two different places"),
        ("c.csv, line 1", "no column for latitude"),
        ("d.csv, line 100002", "limit of 100,000 places"),
    )
