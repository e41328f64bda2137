"""A view holds the whole task and nothing of its answer: each is read back."""

import json
import re
from functools import cache
from itertools import islice

import numpy as np
import pytest

import gridplan
from gridplan._data.dataset import open_dataset
from gridplan._grading.grading import read_task
from gridplan._kinds.carcassonne.shared.tiles import tile_of
from gridplan_builder import make_task, present, stream
from gridplan_builder._tasks.maker import maker_of
from gridplan_builder._tasks.views import view_gap
from tests.support.building import RELEASED_KINDS
from tests.support.oracles import views as read
from tests.support.playing import play_rows, played, replies_of
from tests.support.rollouts import prompt_of

VIEWS = "coordinates", "adjacency", "image"
FORMLESS = {"drone-v1", "great-circle-v1", "utm-v1", "waypoints-v1", "roadmap-v1"}
FORMLESS |= {"drive-v1", "errands-v1"}
TILED = ["carcassonne-edges-v1", "carcassonne-base-v1", "carcassonne-base-v2"]
EPISODES = ["fog-route-v1", "carcassonne-game-v2"]
GRIDS = sorted(set(RELEASED_KINDS) - FORMLESS - {*TILED, *EPISODES})


@cache
def release():
    source = open_dataset()
    return [row for subset in source.manifest["subsets"] for row in source.rows(subset, "dev")]


def rows_of(kind):
    """One of each tier and difficulty."""
    own = (row for row in release() if row["kind"] == kind)
    return list({(row["tier"], row["difficulty"]): row for row in own}.values())


def stated_map(row):
    """From the spec: each free cell's values, in the order of the text view's tables."""
    spec = json.loads(row["spec"])
    tables = {
        "Height": spec.get("elevation", {}).get("metres"),
        "Terrain cost": spec.get("terrain", {}).get("cost") or spec.get("cost"),
        "Cost": spec.get("cost"),
        "Time": spec.get("time"),
        "Risk": spec.get("risk"),
    }
    layers = [tables[name] for name in re.findall(r"^(.*?) of each cell", prompt_of(row), re.M)]
    return {
        (r, c): tuple(layer[r][c] for layer in layers)
        for r, line in enumerate(spec.get("grid") or spec["board"])
        for c, mark in enumerate(line)
        if mark != "#"
    }


def ends_of(row):
    board = json.loads(row["spec"])["board"]
    return [divmod("".join(board).index(end), len(board[0])) for end in "SG"]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("kind", RELEASED_KINDS)
def test_a_view_changes_only_the_prompt_and_never_reads_the_answer(kind, view):
    row = min(rows_of(kind), key=lambda each: each["difficulty"])
    if kind in FORMLESS or (kind, view) == ("carcassonne-game-v2", "adjacency"):
        with pytest.raises(gridplan.TaskError, match=f"no {view} view: {kind} has no such form"):
            present(row, view)
        return
    shown = present(row, view)
    assert {**shown, "prompt": row["prompt"], "images": 0} == {**row, "images": 0}
    assert ("images" in shown) == (view == "image")
    assert (shown["prompt"] == row["prompt"]) == ("carcassonne" in kind and view == "coordinates")
    # All that it has is the problem, which the spec alone makes.
    views, problem = maker_of(kind).views, read_task(row).problem
    assert prompt_of(shown) == views.prompt(problem, view)
    for scene in views.figures(problem):
        assert not (scene.optimal or scene.plan or scene.failure)
    assert present(shown, "text") == row


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("kind", GRIDS)
def test_every_rule_and_place_of_the_text_stays(kind, view):
    for row in (each for each in rows_of(kind) if not view_gap(each, view)):
        shown = prompt_of(present(row, view))
        for paragraph in prompt_of(row).split("\n\n")[
            {"route-v1": 1, "route-v2": 2}.get(kind, 0) :
        ]:
            if not re.match(r"The map |.* of each cell.*:\n|[.#SG\n]+$", paragraph):
                plain = re.sub(r" Each table has.*", "", paragraph)
                assert plain.replace("down the table", "down the grid") in shown


@pytest.mark.parametrize("view", VIEWS[:2])
@pytest.mark.parametrize("kind", GRIDS)
def test_a_map_is_read_back_from_words(kind, view):
    for row in rows_of(kind):
        text, due = prompt_of(present(row, view)), stated_map(row)
        values, links = read.map_in_words(text)
        assert values == due and links.keys() == (due.keys() if view == "adjacency" else set())
        diagonal = json.loads(row["spec"]).get("neighbours") == 8
        for (r, c), linked in links.items():
            around = ((r + a, c + b) for a in (-1, 0, 1) for b in (-1, 0, 1) if a or b)
            assert linked == {
                (y, x)
                for y, x in around
                if {(y, x), (r, x), (y, c)} <= due.keys() and (diagonal or y == r or x == c)
            }
        if kind.startswith("route"):
            assert read.cells_in(re.search(r"S is .* G is \S+", text)[0]) == ends_of(row)


@pytest.mark.slow
@pytest.mark.parametrize("kind", GRIDS)
def test_a_map_is_read_back_from_pixels(kind):
    legible = [row for row in rows_of(kind) if not view_gap(row, "image")]
    legible.sort(key=lambda row: len(row["spec"]))
    for row in legible[0], legible[len(legible) // 2], legible[-1]:
        shown, due = present(row, "image"), stated_map(row)
        assert len(shown["images"]) == max(1, len(next(iter(due.values()))))
        for layer, image in enumerate(shown["images"]):
            assert 28 <= min(image.size) <= max(image.size) <= 1568 and image.mode == "RGB"
            cells = read.grid_cells(image)
            assert max(cells) == tuple(side - 1 for side in read.size_in(prompt_of(shown)))
            assert {at for at, cell in cells.items() if not read.is_wall(cell)} == due.keys()
            numbers = {at: str(own[layer]) for at, own in due.items() if own}
            known = sorted({*numbers.values(), *"0123456789"})
            assert {at: read.lines_in(cells[at], known)[-1] for at in numbers} == numbers
        if kind.startswith("route"):
            marks = {at: line for at in due for line in read.lines_in(cells[at], "SG")}
            assert marks == dict(zip(ends_of(row), "SG", strict=True))


def test_rows_and_columns_are_numbered():
    [image] = present(
        make_task("route-v1", {"board": ["S" + "." * 10 + "G"], "max_moves": 11}), "image"
    )["images"]
    pixels, numbers = np.asarray(image), [str(n) for n in range(20)]
    unit = (image.width - 65) // 12
    above = [pixels[:32, 32 + n * unit :][:, :unit] for n in range(12)]
    assert [read.lines_in(each, numbers) for each in above] == [[n] for n in numbers[:12]]
    assert read.lines_in(pixels[32:-32, :32], numbers) == ["0"]


def test_a_picture_keeps_all_digits():
    cost = [[1234.5, 1234.25], [7, 1234]]
    spec = {"grid": ["..", ".."], "neighbours": 4, "terrain": {"cost": cost, "charge": "entered"}}
    row = make_task("grid-path-v1", spec | {"start": [0, 0], "goal": [1, 1]})
    cells, known = (
        read.grid_cells(present(row, "image")["images"][0]),
        ["1234.5", "1234.25", "7", "1234"],
    )
    assert [read.lines_in(cell, known)[-1] for cell in cells.values()] == known


def looks(tile):
    cities = [each for each in tile.segments if each.kind == "city"]
    joined = tile.edges.count("C") > len(cities)
    return tile.edges, joined, any(each.pennant for each in cities), "cloister" in tile.named


def test_what_a_picture_shows_of_a_tile_tells_it_from_all_others():
    tiles = {tile_of(chr(65 + n), turn) for n in range(24) for turn in (0, 90, 180, 270)}
    assert len(set(map(looks, tiles))) == len(tiles)


def tiles_below(image, board):
    """The board's tiles by their cells, and the tiles under it in reading order."""
    found = read.tiles_in(image)
    (top, left), first = min(found), min(board)
    moved = {(r - top + first[0], c - left + first[1]): each for (r, c), each in found.items()}
    return {at: moved.pop(at) for at in board}, list(moved.values())


@pytest.mark.parametrize("kind", TILED)
def test_tiles_are_read_back_from_pixels(kind):
    for row in rows_of(kind):
        problem, shown = read_task(row).problem, present(row, "image")
        if kind == "carcassonne-edges-v1":
            board, hand = tiles_below(shown["images"][0], problem.layout.edges)
            assert {at: each[0] for at, each in board.items()} == problem.layout.edges
            assert [each[0] for each in hand] == [problem.hand]
            continue
        board, hand = tiles_below(shown["images"][0], tiles := problem.board.tiles)
        meeples = re.findall(rf"P(\d) on (\S+) of {read.CELL}", prompt_of(shown))
        placed = {
            (at := (int(r), int(c)), tiles[at].named[name]): int(player)
            for player, name, r, c in meeples
        }
        assert placed == problem.meeples
        for (at, segment), _ in placed.items():
            # A meeple hides the end of its road, which the text then names.
            if (own := tiles[at].segments[segment]).kind == "road":
                side = "NESW".index(own.name[-1])
                board[at] = (f"{board[at][0][:side]}R{board[at][0][side + 1 :]}", *board[at][1:])
        assert board == {at: looks(tile) for at, tile in tiles.items()}
        assert hand == [looks(tile_of(letter, 0)) for letter in problem.hand]


@pytest.mark.parametrize("kind", TILED)
def test_the_adjacency_of_tiles_adds_their_neighbours_to_the_text(kind):
    for row in rows_of(kind):
        text = prompt_of(present(row, "adjacency"))
        assert re.sub(r" -> .*|, and after the arrow[^:]*", "", text) == prompt_of(row)
        links = {read.cells_in(line)[0]: line for line in text.splitlines() if " -> " in line}
        for (r, c), line in links.items():
            around = zip("NESW", [(r - 1, c), (r, c + 1), (r + 1, c), (r, c - 1)], strict=True)
            due = [f"{side} ({y},{x})" for side, (y, x) in around if (y, x) in links]
            assert line.endswith(f" -> {', '.join(due) or 'none'}")


def observations(row, view, replies):
    """The opening and each later observation, as text and pictures."""
    messages = played(present(row, view), replies).transcript[::2]
    return [(each["content"].split("\n\n")[-1], each.get("images", ())) for each in messages]


@pytest.mark.parametrize("view", VIEWS)
def test_fog_shows_the_same_cells_in_every_view(view):
    for row in play_rows(3, 3, "fog")[0], play_rows(6, 6, "fog")[0]:
        replies, known, told = ["?", *replies_of(row)], {}, {}
        plain = observations(row, "text", replies)
        for (text, _), (shown, images) in zip(plain, observations(row, view, replies), strict=True):
            for r, c, marks in re.findall(rf"^{read.CELL} (\S+)$", text, re.M):
                known |= {(int(r), int(c) + n): mark == "#" for n, mark in enumerate(marks)}
            assert shown.startswith(text.split("\n(")[0])
            for line in shown.splitlines():
                if line.startswith(("Walls", "Free", "(")):
                    told |= dict.fromkeys(read.cells_in(line), line.startswith("Walls"))
            for cells in map(read.grid_cells, images):
                marks = {at: read.lines_in(cell, "?@G")[:1] for at, cell in cells.items()}
                assert [at for at in marks if marks[at] == ["@"]] == read.cells_in(
                    re.search("You are at .*", text)[0]
                )
                seen = (
                    at for at in cells if marks[at] != ["?"] and (at in known or marks[at] != ["G"])
                )
                told = {at: read.is_wall(cells[at]) for at in seen}
            assert told == known and len(images) == (view == "image")


def test_a_game_in_pictures_shows_each_board_and_tile():
    row = play_rows(4, 4, "game")[0]
    episode = gridplan.start(row, view="image")
    for reply in ["?", *replies_of(row)[:-1]]:
        text = episode.step(reply)
        [image] = episode.transcript[-1]["images"]
        position = episode._game.match.position
        board, hand = tiles_below(image, position.board.tiles)
        assert [each[1:] for each in board.values()] == [
            looks(tile)[1:] for tile in position.board.tiles.values()
        ]
        assert hand == [looks(tile_of(position.hand[0], 0))]
        assert ";" not in text and text.count(" of (") == len(position.meeples)


@pytest.mark.parametrize("view", VIEWS)
def test_no_view_of_an_episode_leaks_what_is_hidden(view):
    def messages(kind, spec, replies):
        row = {"kind": kind, "spec": json.dumps(spec), "optimum": "1", "answer": ""}
        seen = observations(row, view, replies)
        return prompt_of(present(row, view)), [(a, [it.tobytes() for it in b]) for a, b in seen]

    boards = ["S....", ".....", ".....", "....G"], ["S....", "....#", "...#.", ".#..G"]
    fogs = [{"board": board, "max_moves": 20} for board in boards]
    for moves, same in (["<answer>R</answer>", "?"], True), (["<answer>RRR</answer>"], False):
        one, other = (messages("fog-route-v1", each, moves) for each in fogs)
        assert (one == other) == same
    if view != "adjacency":
        games = [
            {"deck": list(deck), "first": 1, "opponent": "search"} for deck in ("VEUKB", "VEBUK")
        ]
        one, other = (messages("carcassonne-game-v1", each, ["?"]) for each in games)
        assert one == other


def test_in_the_ladder_and_play_only_the_largest_mazes_have_no_picture():
    source = open_dataset()
    rows = (row for subset in ("ladder", "play") for row in source.rows(subset, "dev"))
    lacking = {(row["tier"], row["difficulty"]) for row in rows if view_gap(row, "image")}
    assert lacking == {("route", 10)}


@pytest.mark.parametrize(
    ("side", "view", "cause"),
    [
        (89, "image", "89 cells across, and a legible picture holds 88"),
        (257, "adjacency", "65,536"),
    ],
)
def test_a_map_past_a_limit_is_refused(side, view, cause):
    board = ["SG".ljust(side, "."), *["." * side] * (side - 1)]
    with pytest.raises(gridplan.TaskError, match=cause):
        present(make_task("route-v1", {"board": board, "max_moves": 1}), view)


def test_earlier_messages_stay_and_an_unknown_view_is_refused():
    row, system = release()[0], {"role": "system", "content": "Be brief."}
    assert present(row | {"prompt": [system, *row["prompt"]]}, "image")["prompt"][0] == system
    with pytest.raises(gridplan.GridplanError, match="coordinates"):
        present(row, "coordinate")


def test_the_stream_gives_the_same_tasks_in_a_view():
    chosen = "ladder", None, (1, 2), 3, 5
    plain, shown = (list(islice(stream(*chosen, view), 8)) for view in ("text", "image"))
    assert shown == [present(row, "image") for row in plain]


@pytest.mark.parametrize(
    ("chosen", "named"),
    [
        ({"subset": "geo"}, "geo/coordinates, difficulty 1, 2, 3, 4, 5: utm-v1"),
        ({"tiers": "route", "difficulty": (8, 10)}, "ladder/route, difficulty 10: the map is 123"),
    ],
)
def test_the_stream_says_at_once_what_has_no_such_view(chosen, named):
    with pytest.raises(gridplan.GridplanError, match=named):
        stream(**chosen, view="image")
