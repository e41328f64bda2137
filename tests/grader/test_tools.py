"""The view `tools`: what its calls reveal, and what becomes of bad ones."""

import asyncio
import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gridplan
from gridplan._driver.episodes import play_episode
from gridplan._grading.grading import replay_calls
from gridplan._grading.outcomes import outcome_of
from gridplan._grading.registry import rules_of
from gridplan._grading.responses import read_turn, read_turns
from gridplan._grading.tokens import Tokens
from gridplan._grading.tools import ToolSession
from gridplan.kinds import Tools
from gridplan_builder import Curriculum, present, stream
from gridplan_builder._dataset import kind_checks
from gridplan_builder._tasks.worked import lookup_turns
from tests.support.rollouts import prompt_of, solved
from tests.support.tool_use import TIERS, calling, history_fault, reader_of, tool_rows

WORDS = st.sampled_from(["ids", "category", "origins", "destinations", "answer", "_broken"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.integers(0, 3),
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
)
ARGUMENTS = (
    st.text()
    | VALUES.map(json.dumps)
    | st.dictionaries(WORDS, VALUES, max_size=2).map(json.dumps)
    | st.sampled_from(["", "[" * 9000, '{"category": "\\ud800"}', json.dumps({"ids": [0] * 9000})])
    | st.sampled_from(['{"ids": [1]}', '{"answer": "null"}', '{"ids": [%s]}' % ("9" * 5000)])
)
NAMES = st.sampled_from(["junctions", "find_places", "travel_times", "submit", "x" * 9000])
CALLS = st.lists(st.tuples(NAMES | st.text(min_size=1), ARGUMENTS), min_size=1, max_size=4)


def facts(kind, spec):
    """Without what only pictures and the wording use."""
    problem = rules_of(kind).parse(spec)
    if kind == "drive-v1":
        return (
            problem.town.seconds,
            problem.town.banned,
            problem.closed,
            problem.start,
            problem.goal,
        )
    places = [(place.category, list(map(list, place.open))) for place in problem.places[1:]]
    return problem.leave, problem.errands, places, problem.travel, list(problem.before)


def check_reading(row):
    episode = gridplan.start(row)
    kind, reader = reader_of(prompt_of(row))
    results = None
    with pytest.raises(StopIteration) as end:
        while True:
            message = calling(reader.send(results))
            lines = episode.step(message)
            assert episode.step(message) == lines
            assert max(map(len, lines.splitlines())) < 5000
            results = list(map(json.loads, lines.splitlines()))
    assert facts(kind, end.value.value) == facts(kind, json.loads(row["spec"]))
    assert not any(call.is_bad for call in episode.tool_session.calls)
    assert f"up to {episode.tool_session.max_calls} tool calls" in prompt_of(row)


@settings(max_examples=40)
@given(st.sampled_from(TIERS), st.integers(1, 6), st.integers(0, 10**6))
def test_the_prompt_and_the_results_give_every_fact_twice_within_the_limit(tier, level, seed):
    check_reading(next(stream("streets", [tier], level, seed, view="tools")))


@pytest.mark.slow
@pytest.mark.parametrize("tier", TIERS)
def test_the_top_level_can_be_read_too_and_its_largest_results_are_bounded(tier):
    [row] = tool_rows(tier, 10)
    check_reading(row)
    assert max(len(call.result) for call in replay_calls(row, lookup_turns(row))) < 10_000


@settings(max_examples=50)
@given(st.sampled_from(TIERS), st.lists(CALLS, max_size=4), st.booleans())
def test_any_calls_leave_a_valid_chat_that_replays_and_grades_alike(tier, turns, answers):
    [row] = tool_rows(tier)
    episode = gridplan.start(row)
    sampled = [calling(calls, number) for number, calls in enumerate(turns)]
    for message in [*sampled, *[solved(row)] * answers]:
        episode.step(message)
    assert history_fault(episode.messages) is None
    results = [each["content"] for each in episode.messages if each["role"] == "tool"]
    for chat in (sampled, episode.messages):
        calls = replay_calls(row, read_turns(chat))
        assert [call.result for call in calls] == results
        assert all(call.is_bad == ("error" in json.loads(call.result)) for call in calls)
    assert all(len(each.encode()) < 5000 for each in results)
    assert episode.grade().success == answers
    assert gridplan.grade(row, episode.messages) == episode.grade()
    assert gridplan.grade(present(row, "text"), episode.messages) == episode.grade()


def test_a_call_of_submit_is_no_answer():
    [row] = tool_rows("drive")
    episode = gridplan.start(row)
    assert "no tool 'submit'" in episode.step(calling([("submit", {"answer": row["answer"]})]))
    episode.step("I give up.")
    assert not episode.grade().success and not gridplan.score(row, episode.messages)


def test_a_model_that_calls_on_past_the_limit_is_warned_and_then_fails():
    [row] = tool_rows("drive")
    episode, message = gridplan.start(row), calling([("junctions", {"ids": [0]})])
    seen = list(iter(lambda: episode.step(message), None))
    limit = episode.tool_session.max_calls
    assert ["used up" in each for each in seen] == [False] * limit + [True] * 3
    outcome, result, cause = outcome_of(row, read_turns(episode.messages))
    assert (outcome, result.verdict) == ("format_failure", "no_answer") and "still calling" in cause


@pytest.mark.parametrize(
    ("counts", "outcome"),
    [
        ([600, 90_000, 70_000, 50_000], "solved"),  # The server drops earlier reasoning.
        ([600, 4096], "overflow"),
        ([600, 700, 800, 900], "overflow"),
    ],
)
def test_a_cut_is_told_by_the_results_that_the_prompt_must_hold(counts, outcome):
    [row] = tool_rows("drive", 9)
    lookups = [turn for turn in lookup_turns(row) for _ in counts[1:]]
    turns = [
        replace(turn, tokens=Tokens(count))
        for turn, count in zip([*lookups, read_turn(solved(row))], counts, strict=True)
    ]
    assert outcome_of(row, turns).outcome == outcome
    assert outcome_of(row, *play(row, turns)).outcome == outcome


def play(row, turns):
    remaining = iter(turns)

    async def ask(_):
        return next(remaining)

    return asyncio.run(play_episode(gridplan.start(row), ask))


def test_playing_runs_each_call_once(monkeypatch):
    [row] = tool_rows("drive", 9)
    lookup = replace(read_turn(calling([("junctions", {"ids": [0]})])), tokens=Tokens(90_000))
    made = []
    monkeypatch.setattr(ToolSession, "call", lambda _, name, arguments: made.append(name) or "{}")
    _, failure = play(row, [*[lookup] * 10, read_turn(solved(row))])
    assert (len(made), failure) == (10, None)


def test_the_curriculum_gives_rows_with_tools():
    row = next(Curriculum("streets", view="tools"))
    assert gridplan.start(row).tools == json.loads(row["tools"]) != []


def with_run(run):
    return lambda tools: Tools([replace(tools.functions[0], run=run)], tools.max_calls)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (with_run(lambda drive, ids: [each + 1 for each in ids]), "TypeError"),
        (with_run(lambda drive, ids: "x" * 60_000), "a result may have"),
        (lambda tools: tools._replace(max_calls=lambda drive: 1), "allow them twice"),
        (lambda tools: tools._replace(functions=[]), "a lookup must succeed"),
        (lambda tools: Tools([replace(tools.functions[0], name="reset")], len), "cannot be called"),
        (lambda tools: None, "go together"),
    ],
)
def test_check_kind_finds_faults_in_tools(change, words, monkeypatch):
    [row] = tool_rows("drive")
    rules, specs = rules_of("drive-v1"), [json.loads(row["spec"])]
    changed = replace(rules, tools=change(rules.tools))
    for module in (kind_checks, gridplan._grading.grading):
        monkeypatch.setattr(module, "rules_of", lambda kind: changed)
    with pytest.raises((AssertionError, TypeError)) as caught:
        kind_checks.check_kind("drive-v1", specs, trials=40)
    assert words in repr(caught.value)
