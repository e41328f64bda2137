"""Episodes: one interface, exact replay, bounded junk, and no leak of what is hidden."""

import json
import re
from collections import deque
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridplan
from gridplan._grading.grading import read_task
from gridplan._kinds.carcassonne.game import MAX_FAULTS, OPPONENTS, Contest, Match, Setup
from gridplan._kinds.fog import KnownMap, parse
from gridplan_builder._kinds.carcassonne.base.solver import answer_of
from gridplan_builder._kinds.carcassonne.game import REFERENCE
from gridplan_builder._kinds.fog import walkers
from gridplan_builder._kinds.fog.walkers import WALKERS, arrives
from gridplan_builder._tasks.maker import maker_of
from gridplan_builder._tasks.worked import solved_chat
from tests.support.playing import play_rows, played, replies_of
from tests.support.rollouts import first_rows, solved
from tests.support.samples import tagged


def test_a_single_turn_is_an_episode_of_one_step():
    for subset in ("route", "geo", "carcassonne"):
        episode = gridplan.start(row := first_rows(1, subset)[0])
        assert episode.messages == row["prompt"] and not episode.done
        assert episode.step(solved(row)) is None and episode.done
        assert episode.grade() == gridplan.grade(row, solved(row)) and episode.grade().success


@pytest.mark.slow
def test_every_released_answer_reaches_its_optimum_and_its_transcript_replays():
    for row in play_rows():
        episode = played(row, replies := replies_of(row))
        roles = [message["role"] for message in episode.messages]
        assert episode.done and roles == ["user", "assistant"] * len(replies)
        assert episode.grade().success == (int(row["optimum"]) > 0)
        assert episode.grade().metrics["illegal_moves"] == 0
        assert row["difficulty"] > 7 or gridplan.grade(row, episode.messages) == episode.grade()
    assert min(len(replies_of(row)) for row in play_rows(10, 10, "fog")) >= 100


def test_a_replay_believes_no_observation():
    row = play_rows(3, 3, "fog")[0]
    chat = [{"role": "assistant", "content": "?"}, {"role": "user", "content": solved(row)}]
    assert gridplan.grade(row, chat).metrics == {"turns": 1, "illegal_moves": 1, "moves_used": 1}


def test_a_script_inside_one_turn_is_a_fault():
    for tier in ("fog", "game"):
        episode = gridplan.start(row := play_rows(3, 3, tier)[0])
        assert episode.step(solved(row)).startswith("Fault: ")
        assert gridplan.grade(row, episode.messages) == episode.grade()


def test_thinking_is_read_alike_in_play_and_in_replay():
    row = play_rows(3, 3, "fog")[0]
    first, *rest = replies_of(row)
    episode = gridplan.start(row, thinking=True)
    assert episode.step(f"A draft: {first}").startswith("Fault: there is no answer")
    episode.step({"role": "assistant", "content": first, "reasoning_content": "Hm"})
    for reply in rest:
        episode.step(f"<answer>U</answer></think>{reply}")
    assert episode.grade().success
    assert gridplan.grade(row, episode.messages, thinking=True) == episode.grade()


@given(st.sampled_from(play_rows(1, 4)), st.none() | st.text("{}[]\"':,<>/answer x0\n\ud800"))
def test_junk_is_named_and_ends_and_loses(row, junk):
    episode, turns = gridplan.start(row), 1
    while seen := episode.step(junk):
        assert seen.startswith("Fault: ") and len(seen) < 400
        turns += 1
    assert turns == json.loads(row["spec"]).get("max_moves", MAX_FAULTS)
    assert episode.grade().quality == 0 and episode.grade() == gridplan.grade(row, episode.messages)


def with_spec(row, **changes):
    row = row | {"spec": json.dumps(json.loads(row["spec"]) | changes)}
    text = maker_of(row["kind"]).prompt(read_task(row).problem)
    return row | {"prompt": [{"role": "user", "content": text}]}


def place_in(text):
    return tuple(map(int, re.search(r"You are at \((\d+),(\d+)\)", text).groups()))


@given(
    st.sampled_from(play_rows(3, 8, "fog")),
    st.lists(st.text("UDLR", max_size=6) | st.just("x"), max_size=12),
    st.randoms(use_true_random=True),
)
def test_fog_tells_nothing_of_cells_that_were_never_near(row, turns, rng):
    board = json.loads(row["spec"])["board"]
    here = place_in(row["prompt"][0]["content"])
    trail = [here]
    for turn in turns:
        for move in turn.strip("x"):
            r, c = here[0] + (move == "D") - (move == "U"), here[1] + (move == "R") - (move == "L")
            if not (0 <= r < len(board) and 0 <= c < len(board)) or board[r][c] == "#":
                break
            trail.append(here := (r, c))
    near = {(r + i, c + j) for r, c in trail for i in (-1, 0, 1) for j in (-1, 0, 1)}
    other = [
        "".join(x if (r, c) in near or x == "G" else rng.choice(".#") for c, x in enumerate(line))
        for r, line in enumerate(board)
    ]
    replies = list(map(tagged, turns))
    assert played(with_spec(row, board=other), replies).messages == played(row, replies).messages


@given(st.sampled_from(play_rows(2, 9, "game")), st.integers(0, 3), st.integers(0, 2**32))
def test_a_game_tells_nothing_of_the_order_of_undrawn_tiles(row, turns, seed):
    rng, spec = Random(seed), json.loads(row["spec"])
    faults = "?", tagged('{"row": 40, "col": 0, "rotation": 0, "meeple": null}')
    answers = json.loads(row["answer"])[:turns]
    replies = [*map(tagged, answers), *faults]
    contest = Contest(read_task(row).problem)
    deque(map(contest.step, answers), maxlen=0)
    drawn = len(spec["deck"]) - len(contest.match.position.hand[1:])
    rest = spec["deck"][drawn:]
    other = with_spec(row, deck=spec["deck"][:drawn] + rng.sample(rest, len(rest)))
    assert played(other, replies).messages == played(row, replies).messages


def test_the_explorer_meets_every_budget_from_the_messages_alone():
    def learn(view, text):
        view.at = place_in(text)
        for r, c, cells in re.findall(r"^\((\d+),(\d+)\) ([.#G]+)$", text, re.MULTILINE):
            view.seen |= {(int(r), int(c) + n): cell for n, cell in enumerate(cells)}

    for row in play_rows(tier="fog"):
        episode, prompt = gridplan.start(row), row["prompt"][0]["content"]
        r, c, height, width = map(int, re.findall(r"\d+", prompt)[:4])
        learn(view := KnownMap(height, width, place_in(prompt), (r, c), 1), prompt)
        for moves in walkers.turns(view, "RLDU"):
            if (seen := episode.step(tagged(moves))) is None:
                break
            learn(view, seen)
        assert episode.grade().success, row["id"]


def test_walkers_without_a_map_rarely_arrive_from_level_6():
    boards = [parse(json.loads(row["spec"])).board for row in play_rows(6, 10, "fog")]
    for name, walker in WALKERS.items():
        assert sum(arrives(walker, board) for board in boards) <= len(boards) / 10, name
    easy = parse(json.loads(play_rows(1, 1, "fog")[0]["spec"])).board
    assert arrives(WALKERS["best backing walker"], easy)


def test_a_tile_that_fits_nowhere_is_discarded_and_the_same_player_draws():
    contest = Contest(Setup(("E", "C", "U"), 0, "greedy"))
    seen = str(contest.step('{"row": -1, "col": 0, "rotation": 180, "meeple": null}'))
    assert "C is drawn, fits nowhere and is discarded.\nP1 places U" in seen and contest.done


@pytest.mark.parametrize("name", OPPONENTS)
def test_no_player_sees_the_order_of_the_tiles(name):
    deck = json.loads(play_rows(7, 7, "game")[0]["spec"])["deck"]
    one, other = Match(deck), Match(deck[:9] + deck[:8:-1])
    for player in (OPPONENTS[name], REFERENCE[name]) * 3:
        moves = [player(match.public()) for match in (one, other)]
        assert answer_of(moves[0]) == answer_of(moves[1])
        one.play(*moves[0][:2])
        other.play(*moves[1][:2])


def test_an_exported_episode_is_the_whole_chat_with_a_trace_at_each_turn():
    for row in play_rows(4, 4, "fog"):
        assert solved_chat(row, reasoning=False) == played(row, replies_of(row)).messages
        chat = solved_chat(row, reasoning=True)
        replies = [each["content"] for each in chat[1::2]]
        assert played(row, replies).messages == chat and gridplan.grade(row, chat).success
        assert all(reply.startswith("I am at") for reply in replies)


@pytest.mark.parametrize("tier", ["fog", "game"])
def test_a_list_of_texts_is_one_a_turn_and_junk_alone_is_malformed(tier):
    row = play_rows(3, 3, tier)[0]
    assert gridplan.grade(row, json.loads(row["answer"])).success
    assert gridplan.grade(row, ["no idea"] * 99).verdict == "malformed"
    wrong = {"fog": "U", "game": '{"row": 9, "col": 9, "rotation": 0}'}[tier]
    assert gridplan.grade(row, [wrong, *["?"] * 99]).verdict in ("incomplete", "illegal")
