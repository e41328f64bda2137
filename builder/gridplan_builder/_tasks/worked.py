"""Worked solutions: replies that derive their answer from the prompt, in small regular steps."""

import json
from collections.abc import Callable, Generator, Iterable

from gridplan import TaskError
from gridplan._data.views import TEXT, Message
from gridplan._driver.episodes import replay_episode
from gridplan._grading.games import submissions_in
from gridplan._grading.grading import Row, has_turns, own_answer_error, read_task, tagged, tools_of
from gridplan._grading.json_text import whole
from gridplan._grading.registry import rules_of
from gridplan._grading.responses import ModelTurn
from .maker import ReasoningTrace, maker_of
from .search import Dijkstra, Route, S

MAX_TRACE_CHARACTERS = 9500


def solved_chat(row: Row, *, reasoning: bool, view: str = TEXT) -> list[Message] | None:
    """The whole chat for a row in `view`. A message with pictures has them under `images`.

    `None` if the row has no trace within the limit, or if its player loses. Raises `TaskError` if
    an answer that must succeed fails.
    """
    turns = has_turns(row["kind"])
    submissions = submissions_in(row["answer"]) if turns else [row["answer"]]
    replies = _derived_replies(row) if reasoning else list(map(tagged, submissions))
    if replies is None:
        return None
    episode = replay_episode(row, [*lookup_turns(row), *replies], view)
    if (result := episode.grade()).success:
        return episode.transcript
    if (turns and reasoning) or (rules_of(row["kind"]).by_chance and not own_answer_error(row)):
        return None
    raise TaskError(f"row {row['id']}: its own answer fails, as {result.detail}")


def lookup_turns(row: Row) -> list[ModelTurn]:
    """The calls that read all that the answer depends on. Only the view `tools` has any."""
    view = maker_of(row["kind"]).tool_view
    if not (view and tools_of(row)):
        return []
    return [
        ModelTurn(tool_calls=[{"id": "", "name": n, "arguments": json.dumps(a)} for n, a in calls])
        for calls in view.lookups(read_task(row).problem)
    ]


def _derived_replies(row: Row) -> list[str] | None:
    maker, task = maker_of(row["kind"]), read_task(row)
    traces: Iterable[ReasoningTrace] = ()
    if maker.reasoning_trace:
        traces = [maker.reasoning_trace(task)]
    elif maker.turns and maker.turns.reasoning_traces:
        traces = maker.turns.reasoning_traces(task.problem)
    replies = []
    for trace in traces:
        if (reply := _reply(trace)) is None:
            return None
        replies.append(reply)
    return replies or None


def _reply(trace: ReasoningTrace) -> str | None:
    text = ""
    try:
        while len(text) <= MAX_TRACE_CHARACTERS:
            text += next(trace) + "\n"
    except StopIteration as end:
        return None if end.value is None else text + tagged(end.value)
    return None


def last_step(search: Dijkstra[S], state: S) -> str:
    """The sum that gave a settled state its cost, and with A* the estimate of the rest."""
    before, total = search.cost[search.parent[state]], search.cost[state]
    left = f", {figure(search.estimate(state))} left" if search.estimate else ""
    return f"{figure(before)}+{figure(total - before)}={figure(total)}{left}"


def search_steps(
    search: Dijkstra[S], goal: S, name: Callable[[S], str]
) -> Generator[str, None, Route[S] | None]:
    """A line for each state that is settled, and then the way back from the goal."""
    for state in search:
        if state in search.parent:
            yield f"{name(search.parent[state])} to {name(state)}: {last_step(search, state)}"
        if state == goal:
            route = search.route(goal)
            yield f"Back from the goal: {' '.join(map(name, route.states[::-1]))}"
            return route
    yield "Nothing more can be reached, so there is no path."
    return None


def figure(number: float) -> str:
    """To two decimals."""
    return str(whole(round(float(number), 2)))


def cell_name(cell: Iterable[int]) -> str:
    return f"({','.join(map(str, cell))})"
