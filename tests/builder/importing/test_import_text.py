"""The readers of JSON, boards, Moving AI files and waypoints."""

import json
from pathlib import Path

import pytest

from gridplan import GridplanError
from gridplan_builder._importing.angles import agreed_degrees
from tests.support.importing import assert_errors, example, real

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
    assert_errors(
        importer.faults({"a.jsonl": "\n".join([LINE, *lines])}),
        *((f"a.jsonl, line {line}", words) for line, words in enumerate(lines.values(), 2)),
    )


def test_faults_in_a_list_have_lines_too(importer):
    text = json.dumps([TASK, TASK | {"kind": 3}, TASK], indent=1).replace("5", "5 5", 1)
    assert_errors(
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
    assert_errors(
        importer.faults({"a.json": text}),
        *((f"a.json, line {9 + 10 * n}, task {n + 1}", "at column 28") for n in range(12)),
    )


def test_json_past_the_limits_is_refused(importer):
    depths = (20, *range(900, 1000, 3), 1490, 9990, 100_000)
    nested = "\n".join(LINE.replace("5", "[" * depth + "]" * depth) for depth in depths)
    faults = importer.faults({"a.jsonl": nested})
    assert len(faults) == len(depths) and all("more than 12 deep" in each for each in faults)
    huge = LINE.replace("...", "." * 2**24)
    assert_errors(importer.faults({"a.jsonl": huge}), ("a.jsonl, line 1", "over the limit"))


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
    assert_errors(importer.faults({"a.txt": text}), (f"a.txt, line {line}", words))


def test_x_is_the_column_and_the_map_may_be_named_from_elsewhere(importer):
    Path("maps").mkdir()
    files = {"a.scen": "version 1.0\n0 C:\\my maps\\yard.map 8 6 4 2 6 2 9.41\n"}
    assert_errors(importer.faults(files), ("a.scen, line 2", "is missing"))
    (spec,) = importer.specs({"maps/yard.map": example("yard.map")} | files)
    assert (spec["start"], spec["goal"], spec["grid"][3]) == ([2, 4], [2, 6], ".##..#..")


def test_a_file_of_scenarios_without_a_suffix_is_not_its_own_map(importer):
    files = {"yard": "version 1\n0 other.map 8 6 4 2 6 2 9.41\n"}
    assert_errors(importer.faults(files), ("yard, line 2", "'other.map' is missing"))
    assert len(importer.rows({"yard.map": example("yard.map")} | files)) == 1


def test_a_bad_scenario_is_a_fault_alone_and_a_warning_beside_a_sound_one(importer):
    lines = {
        "8 6 4 2 6 2 9.42": "published length is 9.42, but the shortest path is 9.4142136",
        "8 6 4 2 6 2 9": "published length is 9,",
        "8 6 1 1 6 2 9": "start (x 1, y 1) is a blocked cell",
        "8 6 0 0 8 2 9": "goal (x 8, y 2) is off the map",
        "6 8 0 0 1 0 1": "its map is 8 by 6",
        "8 6 0 0": "not a scenario",
    }
    Path("yard.map").write_text(example("yard.map"))
    for line, words in lines.items():
        assert_errors(importer.faults({"a.scen": f"0 yard.map {line}"}), ("a.scen, line 1", words))
    text = "".join(f"0 yard.map {line}\n" for line in (*lines, "8 6 4 2 6 2 9.41"))
    assert len(importer.rows({"a.scen": text})) == 1
    assert_errors(
        sorted(importer.report["warnings"]),
        *((f"a.scen, line {line}", words) for line, words in enumerate(lines.values(), 1)),
    )


def test_bad_maps(importer):
    files = {
        "b.map": "type octile\nheight 3\nwidth 2\nmap\n.x\n...\n",
        "c.map": "type octile\nheight 99999\nwidth 2\nmap\n",
    }
    assert_errors(
        importer.faults(files),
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
    assert_errors(importer.faults(files), ("a.scen", "--samples"))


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
    assert agreed_degrees("latitude", [text], []) == -33.5


@pytest.mark.parametrize(
    "text", ["", "NaN", "inf", "90.1", "33.5 E", "-33.5 S", "N33S", "33°61'", "48.856.614", "4, 5"]
)
def test_bad_degrees(text):
    with pytest.raises(GridplanError, match="the latitude is"):
        agreed_degrees("latitude", [text], [])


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


@pytest.mark.slow
def test_bad_waypoints(importer):
    files = {
        "a.csv": "name,lat,lon\nA,48,85,2,35\n" + "B" * 201 + ",1,2\nC,1,200\nD,1\n",
        "b.csv": "name,lat,lon\nA,1,2\nB,1,2\n",
        "c.csv": "name,latitdue,lon\nA,1,2\n",
        "d.csv": "name,lat,lon\n" + "A,1,2\n" * 100_001,
    }
    assert_errors(
        importer.faults(files),
        ("a.csv, line 2", "5 cells"),
        ("a.csv, line 3", "1 to 200 characters"),
        ("a.csv, line 4", "subtract 360"),
        ("a.csv, line 5", "longitude is empty"),
        ("b.csv", "two different places"),
        ("c.csv, line 1", "no column for latitude"),
        ("d.csv, line 100002", "limit of 100,000 places"),
    )


def test_a_board_in_other_characters_does_not_pass_for_titles(importer):
    faults = importer.faults(real("board-vanishes.txt"))
    assert [fault.split(": ")[0] for fault in faults] == [
        f"board-vanishes.txt, line {line}" for line in range(5, 10)
    ]


@pytest.mark.parametrize("board", ["S F H\nH F G", "S,F,H\nH,F,G", "sfh\nhfg", "SFH\nFHx\nS.G"])
@pytest.mark.parametrize("gap", ["\n\n", "\n\nThe lake\n", "\n```\n```text\n"])
def test_nor_does_it_in_any_layout(importer, board, gap):
    line = 1 + gap.count("\n")
    assert importer.faults({"a.txt": f"S.G{gap}{board}"})[0].startswith(f"a.txt, line {line}: cell")


@pytest.mark.parametrize(
    ("text", "line", "note"),
    [
        ("S#G\n...\n\nSFFHG", 4, "SFFHG"),
        ("SFFH\nHFG\n\nS#G\n...", 1, "SFFH"),
        ("S#G\n...\nwalls go here", 3, "walls go here"),
        ("fhf\nS#G\n...", 1, "fhf"),
        ("FHFF\nS#G\n...", 1, "FHFF"),
    ],
)
def test_a_line_that_is_neither_row_nor_title_is_named(importer, text, line, note):
    assert importer.specs({"a.txt": text}) == [SPEC]
    assert_errors(
        importer.report["warnings"], (f"a.txt, line {line}", f"{note!r} is read as a note")
    )


def test_titles_pass_unremarked_and_notes_share_one_warning(importer):
    text = "Lattice, hard\nS.G\nCrossroads2\nmax_moves:9\nS..G\n\n3.\nS...G"
    assert len(importer.rows({"a.txt": text})) == 3
    assert importer.report["warnings"] == []
    importer.rows({"a.txt": "S.G\n\n" + "a remark\n\n" * 30})
    assert_errors(importer.report["warnings"], ("a.txt, line 3", "19, 21 and 20 more"))


def test_a_word_written_into_a_top_row_is_named(importer):
    importer.rows({"a.txt": ".. wall ..\nS........G"})
    assert_errors(importer.report["warnings"], ("a.txt, line 1", "'.. wall ..' is read as a note"))


def test_no_line_of_a_board_is_cut_short(importer):
    assert_errors(importer.faults({"a.txt": f"S.G{' ' * 20_000}#"}), ("a.txt, line 1", "limit"))


def test_a_length_of_0_was_not_computed(importer):
    rows = importer.rows(real("depot-zero-lengths.scen", "depot.map"))
    assert [row["optimum"] for row in rows] == ["6", "6"]
    assert_errors(importer.report["warnings"], ("depot-zero-lengths.scen, line 2", "not computed"))


def test_a_scenario_without_a_path_may_have_the_length_0_and_no_other(importer):
    scenarios = "0 a.map 3 1 0 0 2 0 0\n0 a.map 3 1 2 0 0 0 2\n0 b.map 3 1 0 0 2 0 2\n"
    files = {"a.map": "type octile\nheight 1\nwidth 3\nmap\n.@.\n", "s.scen": scenarios}
    assert [row["optimum"] for row in importer.rows(files)] == ["null"]
    assert_errors(
        sorted(importer.report["warnings"]),
        ("s.scen, line 1", "not computed"),
        ("s.scen, line 2", "there is no path"),
        ("s.scen, line 3", "'b.map' is missing"),
    )


def test_a_scenario_on_water_is_left_out(importer):
    (row,) = importer.rows(real("pond.map.scen", "pond.map"))
    assert float(row["optimum"]) == pytest.approx(4.41421356)
    assert_errors(importer.report["warnings"], ("pond.map.scen, line 3", "left out"))


def test_the_terminal_gets_a_files_first_warnings_and_the_json_all(importer):
    files = real("pond.map.scen", "pond.map")
    files["pond.map.scen"] += b"0 pond.map 4 3 2 0 3 1 1\n" * 99
    importer.rows(files)
    assert len(importer.report["warnings"]) == 100
    assert importer.err.count("left out") == 20 and "and 80 more" in importer.err


def test_an_edited_prompt_is_made_again_with_a_warning(importer):
    (row,) = importer.rows({"a.jsonl": LINE})
    text = row["prompt"][0]["content"]
    prompts = (row["prompt"], text, [{"role": "user", "content": f"{text}!"}], "Go.", 7)
    lines = "\n".join(json.dumps(row | {"prompt": prompt}) for prompt in prompts)
    assert importer.rows({"a.jsonl": lines}) == [row]
    assert_errors(
        importer.report["warnings"],
        *((f"a.jsonl, line {line}", "made again from the spec") for line in (3, 4, 5)),
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Łódź, Ťažký\nS.G"),
        ("a.json", json.dumps(TASK | {"Źródło": 1}, ensure_ascii=False)),
        ("a.asc", "Źródło\n" + example("ridge.asc")),
        ("a.scen", "0 Źródło.map 8 6 4 2 6 2 9.41"),
    ],
    ids=lambda value: value[:6],
)
def test_the_encoding_reaches_every_reader(importer, name, text):
    Path("Źródło.map").write_text(example("yard.map"))
    rows = importer.rows({name: text}, "--samples", 1)
    assert importer.rows({name: text.encode("cp1250")}, "--samples", 1, "--encoding=cp1250") == rows
    assert (
        importer.rows({name: text.encode("utf-8-sig")}, "--samples", 1, "--encoding=UTF8") == rows
    )


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "utf-32"])
def test_text_that_is_not_in_the_given_encoding_is_refused(importer, encoding):
    (fault,) = importer.faults(real("central-european.csv"), "--encoding", encoding)
    assert f"not in {encoding}" in fault and "--encoding" in fault


@pytest.mark.parametrize("name", ["klingon", "base64", "idna", "undefined", ""])
def test_an_unknown_encoding_is_refused(importer, name):
    with pytest.raises(SystemExit):
        importer.run({"a.txt": "S.G"}, ["--encoding", name])
    assert "is not an encoding" in importer.capsys.readouterr().err
