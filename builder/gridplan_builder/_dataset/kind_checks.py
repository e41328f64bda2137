"""The checks that every kind must pass, for its author to run in a test."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from random import Random
from typing import Any

from gridplan import Grade, TaskError, grade, score
from gridplan._grading.grading import TOOLS, Row, own_answer_error, read_task, replay_calls, tagged
from gridplan._grading.registry import rules_of
from gridplan._grading.tools import Call, ToolSession
from gridplan_builder._drawing.svg import to_svg
from gridplan_builder._drawing.terminal import to_terminal
from gridplan_builder._tasks.maker import maker_of
from gridplan_builder._tasks.rows import fingerprint_of, make_task
from gridplan_builder._tasks.views import present, scene_of
from gridplan_builder._tasks.worked import lookup_turns
from gridplan_schema._validation import explain, validator

MAX_DETAIL_CHARACTERS = 300
MAX_RESULT_CHARACTERS = 50_000
# TRL makes each tool a method, beside these.
_TOOL_NAME = re.compile(r"(?!(reset|submit|get_reward)$)[A-Za-z][A-Za-z0-9_]{0,63}")
_ODD_VALUES: list[Any] = [None, True, -1, 0, 1, 2, 0.5, 1e300, 10**9, "", "x", "S\n"]
_ODD_VALUES += [[], [[]], [0, 0], {}]
_JUNK = "{}[](),:\"'`<>/UDLR-01.e \n\x1b\xe9"


def check_kind(
    kind: str,
    specs: Iterable[Mapping[str, Any]],
    *,
    symmetric: Iterable[Sequence[Mapping[str, Any]]] = (),
    trials: int = 300,
) -> None:
    """Raises `AssertionError` at the first rule that the kind breaks, with the input in a note.

    `specs` are a few small, valid problems. Each group in `symmetric` holds copies of one problem,
    such as its mirror images. `trials` is the number of seeded corruptions in each check.
    """
    rows, rng = [make_task(kind, spec) for spec in specs], Random(0)
    _require(bool(rows), "give at least one spec")
    metrics = grade(rows[0], None).metrics.keys()
    for row in rows:
        with _noting(row["spec"]):
            _check_row(row)
            _check_tools(row, rng, 1 + trials // len(rows))
    for row in rng.choices(rows, k=trials):
        junk = "".join(rng.choices(_JUNK, k=rng.randrange(20)))
        answer = mutated(_answer_value(row), rng)
        for reply in (junk, tagged(junk), tagged(_answer_text(answer))):
            with _noting(f"{row['spec']}\nand the reply {reply!r}"):
                found = checked_grade(row, reply).metrics.keys()
                _require(found == metrics, "every reply must have the same metrics")
                scene_of(row, reply)
        _check_corruptions(row, rng)
    for group in symmetric:
        forms = {fingerprint_of(kind, read_task(make_task(kind, it)).problem) for it in group}
        with _noting(json.dumps(group)):
            _require(len(forms) == 1, "symmetric copies must have one canonical form")


def checked_grade(row: Row, reply: object) -> Grade:
    result = grade(row, reply)
    _require(0 <= result.quality <= 1, "quality must lie from 0 to 1")
    agree = result.success == (result.quality == 1) == (result.verdict == "solved")
    _require(agree, "success, a quality of 1 and the verdict solved must go together")
    is_line = result.detail.isprintable() and 0 < len(result.detail) < MAX_DETAIL_CHARACTERS
    _require(is_line, f"detail must be one line of under {MAX_DETAIL_CHARACTERS} characters")
    _require(all(type(it) is float for it in result.metrics.values()), "metrics must be floats")
    _require(score(row, reply) == result.success, "one reply must always get one grade")
    _require(0 <= score(row, reply, "rubric") <= 1, "the metric rubric must lie from 0 to 1")
    return result


def mutated(value: Any, rng: Random) -> Any:
    """A copy of a JSON value with one part replaced, dropped, repeated or added."""
    holder = [deepcopy(value)]
    paths = list(_paths(value))
    depth = rng.choice(sorted({len(path) for path in paths}))
    *steps, last = (0, *rng.choice([path for path in paths if len(path) == depth]))
    parent: Any = holder
    for step in steps:
        parent = parent[step]
    change = rng.random()
    if change < 0.7 or parent is holder:
        parent[last] = deepcopy(rng.choice(_ODD_VALUES))
    elif change < 0.85:
        del parent[last]
    elif isinstance(parent, list):
        parent.append(parent[int(last)])
    else:
        parent["extra"] = 1
    return holder[0]


def _check_row(row: Row) -> None:
    kind, maker, problem = row["kind"], maker_of(row["kind"]), read_task(row).problem
    _require(validator("row")(row), f"the row must fit its schema: {explain('row', row, 'row')}")
    _require(make_task(kind, json.loads(row["spec"])) == row, "one spec must always give one row")
    checked_grade(row, tagged(row["answer"]))
    _require(not own_answer_error(row), "the solver's answer must succeed")
    _require(validator(f"{kind}.answer")(_answer_value(row)), "the answer must fit its schema")
    _require("<answer>" in row["prompt"][-1]["content"], "the prompt must ask for <answer> tags")
    _require(isinstance(maker.canonical(problem), str), "the canonical form must be text")
    for name, policy in maker.baselines.items():
        if submission := policy(problem):
            readable = grade(row, tagged(submission)).verdict != "malformed"
            _require(readable, f"the baseline {name} must answer in the right form")
    to_svg(scene := scene_of(row, None))
    to_terminal(scene)


def _check_tools(row: Row, rng: Random, trials: int) -> None:
    tools, view = rules_of(row["kind"]).tools, maker_of(row["kind"]).tool_view
    _require(bool(tools) == bool(view), "the rules' tools and the maker's tool_view go together")
    if not tools:
        return
    for tool in tools.functions:
        _require(bool(_TOOL_NAME.fullmatch(tool.name)), f"a tool cannot be called {tool.name!r}")
        for name, schema in tool.parameters.items():
            is_described = isinstance(schema.get("type"), str) and "description" in schema
            _require(is_described, f"the parameter {name} needs one type and a description")
    row, problem = present(row, TOOLS), read_task(row).problem
    _require("<answer>" in row["prompt"][-1]["content"], "the prompt must ask for <answer> tags")
    calls = replay_calls(row, lookup_turns(row)) or []
    fits = 0 < 2 * len(calls) <= tools.max_calls(problem)
    _require(fits, "there must be lookups, and the limit on calls must allow them twice")

    def checked_call(name: str, arguments: str) -> Call:
        session = ToolSession(tools, problem)
        with _noting(f"{row['spec']:.1000}\nand the call {name} {arguments}"):
            is_short = len(session.call(name, arguments)) <= MAX_RESULT_CHARACTERS
            _require(is_short, f"a result may have up to {MAX_RESULT_CHARACTERS:,} characters")
        return session.calls[0]

    for call in calls:
        _require(not call.is_bad, f"a lookup must succeed, but {call.name} gave {call.result}")
    for call in rng.choices(calls, k=trials):
        checked_call(call.name, json.dumps(mutated(json.loads(call.arguments), rng)))
    for call in calls:
        _require(checked_call(call.name, call.arguments) == call, "one call must give one result")


def _check_corruptions(row: Row, rng: Random) -> None:
    """Bad data may be refused, but only with a `TaskError`."""
    spec = mutated(json.loads(row["spec"]), rng)
    made = None
    with _noting(json.dumps(spec)):
        with suppress(TaskError):
            made = make_task(row["kind"], spec)
        if made:
            _require(not own_answer_error(made), "the solver's answer must succeed")
    for column in ("spec", "optimum"):
        broken = {**row, column: json.dumps(mutated(json.loads(row[column]), rng))}
        with _noting(f"{broken['spec']}\nand the optimum {broken['optimum']}"), suppress(TaskError):
            grade(broken, tagged(row["answer"]))


def _answer_value(row: Row) -> Any:
    return json.loads(row["answer"]) if row["answer"].startswith(("{", "[")) else row["answer"]


def _answer_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _paths(value: Any, path: tuple[str | int, ...] = ()) -> Iterator[tuple[str | int, ...]]:
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _paths(value[key], (*path, key))


def _require(holds: bool, rule: str) -> None:
    if not holds:
        raise AssertionError(rule)


@contextmanager
def _noting(spec: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"With the spec {spec:.2000}")
        raise
