"""`gridplan eval` against servers that behave as real ones do."""

import asyncio
import json
import time
from email.utils import formatdate
from itertools import count

import pytest
from aiohttp import web

from gridplan_cli._evaluation import client as streaming
from gridplan_cli._evaluation import server as asking
from tests.support.chat_server import Reply, chat_server, completion, error
from tests.support.evaluating import KEY, figures
from tests.support.rollouts import first_rows, script

ROWS = first_rows(128)
SOLVE = script(ROWS)


def answer_to(body):
    return SOLVE(body["messages"][-1]["content"])


def delta(text=None, finish_reason=None, **fields):
    return {"choices": [{"delta": {"content": text, **fields}, "finish_reason": finish_reason}]}


async def streamed(request, *events):
    """A number among the events is a pause of that many seconds."""
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    for event in events:
        if isinstance(event, int | float):
            await asyncio.sleep(event)
        else:
            await response.write(f": alive\n\ndata: {json.dumps(event)}\n\n".encode())
    return response


@pytest.fixture
def against(evaluate):
    def call(handler, *words, path=""):
        with chat_server(SOLVE, handler=handler) as server:
            return *evaluate(*words, url=server.url + path), [body for _, body in server.requests]

    return call


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        ("stream_options", "Unrecognized request argument supplied: stream_options"),
        ("stream", "Your organization must be verified to stream this model."),
    ],
)
def test_a_field_that_the_server_refuses_is_changed_once_for_all(against, field, words):
    async def handler(request, body):
        return error(400, words) if field in body else None

    status, report, _, bodies = against(
        handler, "-n", 5, "-c", 1, "--max-tokens", 9, "--retries", 0
    )
    assert (status, figures(report), len(bodies)) == (0, (5, 1, 0), 6)
    assert {body.get("max_tokens") or body["max_completion_tokens"] for body in bodies} == {9}


def test_a_change_that_does_not_help_is_not_kept(against):
    calls = count()

    async def handler(request, body):
        return error(422, f"too long: {body.keys()}, stream") if next(calls) < 3 else None

    _, report, _, bodies = against(handler, "-n", 2, "-c", 1)
    assert figures(report) == (1, 1, 1) and "stream_options" in bodies[-1]


@pytest.mark.parametrize("form", ["seconds", "milliseconds", "date"])
def test_every_request_waits_as_long_as_a_429_asks(against, form):
    arrivals, reopens = [], []

    async def handler(request, body):
        arrivals.append(time.time())
        if reopens:
            return None
        reopens.append(int(time.time()) + 2 if form == "date" else time.time() + 1)
        header = {
            "seconds": {"Retry-After": "1"},
            "milliseconds": {"retry-after-ms": "1000"},
            "date": {"Retry-After": formatdate(reopens[0], usegmt=True)},
        }
        return error(429, "slow down", header[form])

    status, report, _, _ = against(handler, "-n", 4, "-c", 1)
    assert (status, figures(report)) == (0, (4, 1, 0))
    assert min(arrivals[1:]) >= reopens[0] - 0.02


def test_a_run_slows_to_what_the_server_allows(against):
    busy = []

    async def handler(request, body):
        if len(busy) >= 2:
            return error(429, "two at a time", {"Retry-After": "0.05"})
        busy.append(body)
        await asyncio.sleep(0.02)
        busy.pop()
        return None

    status, report, _, bodies = against(handler)
    assert (status, figures(report)) == (0, (128, 1, 0))
    assert len(bodies) < 2.5 * 128


def test_a_queue_may_last_as_long_as_the_server_serves_others(against, monkeypatch):
    """The last of 32 waits far longer than any of the limits on silence."""
    for name in ("STALL_SECONDS", "THINKING_SECONDS", "SILENT_SECONDS"):
        monkeypatch.setattr(asking, name, 1)
    turn = asyncio.Lock()

    async def handler(request, body):
        async with turn:
            await asyncio.sleep(0.08)

    status, report, _, bodies = against(handler, "-n", 40)
    assert (status, figures(report), len(bodies)) == (0, (40, 1, 0), 40)


def test_a_server_that_falls_silent_times_out(against, monkeypatch):
    monkeypatch.setattr(asking, "SILENT_SECONDS", 0.1)
    status, report, err, _ = against(lambda *_: asyncio.sleep(600), "-n", 2)
    assert (status, report["outcomes"]["timeout"], "fell silent" in err) == (1, 2, True)


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        (None, None),
        ({"completion_tokens": 7}, 7),
        ({"prompt_tokens": 5, "completion_tokens": None, "total_tokens": 9}, 4),
        ({"prompt_tokens": "many"}, None),
    ],
)
def test_replies_outside_the_sdk_s_types_are_graded(against, streams, usage, tokens):
    async def handler(request, body):
        text = answer_to(body)
        draft = {"type": "thinking", "thinking": [{"type": "text", "text": "<answer>U"}]}
        parts = [draft, {"type": "text", "text": text[:9]}, {"type": "text", "text": text[9:]}]
        return completion(
            body | {"stream": streams}, Reply(parts, finish_reason="eos", usage=usage)
        )

    status, report, _, _ = against(handler, "-n", 1, "--thinking")
    assert (status, figures(report), report["tokens"]["completion"]) == (0, (1, 1, 0), tokens)


FAULTS = {
    "error": ({"error": {"message": "overloaded", "code": 502}}, 2),
    "lasting error": ({"error": {"message": "too long", "code": 400}}, 1),
    "error as text": ({"error": "model runner stopped"}, 2),
    "error as an object": ({"object": "error", "message": "engine died", "code": 500}, 2),
    "error in a choice": (
        {"choices": [{"error": {"message": "gone"}, "finish_reason": "stop"}]},
        2,
    ),
    "abort": ({"choices": [{"message": {"content": "U"}, "finish_reason": "abort"}]}, 2),
    "no choice": ({"choices": []}, 2),
}


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_inside_a_200_is_an_error_and_no_plan(against, fault, streams):
    answer, calls = FAULTS[fault]

    async def handler(request, body):
        return await streamed(request, answer) if streams else web.json_response(answer)

    status, report, _, bodies = against(handler, "-n", 1, "--retries", 1)
    assert (status, report["graded"], report["outcomes"]["provider_error"]) == (1, 0, 1)
    assert len(bodies) == calls


def test_a_page_in_place_of_a_reply_is_quoted(against):
    async def handler(request, body):
        return web.Response(text="<h1>Sign in</h1>", content_type="text/html")

    assert "Sign in" in against(handler, "-n", 1, "--retries", 0)[2]


def test_a_model_may_reason_for_as_long_as_it_streams(against, monkeypatch):
    for name in ("STALL_SECONDS", "SILENT_SECONDS"):
        monkeypatch.setattr(asking, name, 1)

    async def handler(request, body):
        if not body["stream"]:
            return error(400, "only streams")
        thoughts = [delta(reasoning="<answer>U</answer>"), 0.1] * 25
        usage = {
            "prompt_tokens": 9,
            "completion_tokens": 80,
            "completion_tokens_details": {"reasoning_tokens": 75},
        }
        ending = [
            *map(delta, answer_to(body)),
            delta(finish_reason="stop"),
            {"choices": [], "usage": usage},
        ]
        return await streamed(request, {"choices": []}, *thoughts, *ending)

    status, report, _, bodies = against(handler, "-n", 2)
    assert (status, figures(report), len(bodies)) == (0, (2, 1, 0), 2)
    assert report["tokens"]["mean"] == {"prompt": 9, "completion": 80, "reasoning": 75}


@pytest.mark.parametrize("ending", ["stalls", "ends", "drops"])
def test_a_stream_that_does_not_finish_is_tried_again_and_never_graded(
    against, ending, monkeypatch
):
    monkeypatch.setattr(asking, "STALL_SECONDS", 0.2)
    calls = count()

    async def handler(request, body):
        if next(calls):
            return None
        response = await streamed(request, delta("<answer>U</answer>"), 600 * (ending == "stalls"))
        if ending == "drops":
            request.transport.abort()
        return response

    status, report, _, bodies = against(handler, "-n", 1)
    assert (status, figures(report), len(bodies)) == (0, (1, 1, 0), 2)


def test_an_endless_reply_is_cut_off(against, monkeypatch):
    monkeypatch.setattr(streaming, "MAX_REPLY_CHARACTERS", 50)
    status, report, _, _ = against(
        lambda request, body: streamed(request, *[delta(answer_to(body))] * 99), "-n", 1
    )
    assert (status, report["outcomes"]["truncated"]) == (0, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("refusal", "most"),
    [
        (lambda: error(402, "Add credit to go on"), 4),
        (
            lambda: web.json_response(
                {"error": {"message": "Add credit to go on", "code": "insufficient_quota"}},
                status=429,
            ),
            4,
        ),
        (lambda: error(429, "Add credit to go on", {"Retry-After": "86400"}), 4),
        (lambda: error(429, "Add credit to go on", {"Retry-After": "0"}), 40),
        (lambda: error(400, "Add credit to go on"), 19),
    ],
)
def test_a_server_that_refuses_everything_stops_the_run_in_its_own_words(evaluate, refusal, most):
    async def handler(request, body):
        return refusal()

    with chat_server(SOLVE, handler=handler) as server:
        status, _, err = evaluate("-c", 4, "--out", "run", url=server.url)
        assert (status, len(server.requests) <= most) == (1, True), len(server.requests)
        assert "Add credit to go on" in err and "To resume" in err
        server.handler = None
        status, report, _ = evaluate("--out", "run", url=server.url)
    assert (status, figures(report)) == (0, (128, 1, 0))


def test_prompts_that_are_refused_at_once_do_not_stop_the_slow_rest(against):
    calls = count()

    async def handler(request, body):
        return await asyncio.sleep(0.3) if next(calls) % 30 == 0 else error(400, "too long")

    _, report, err, _ = against(handler, "-n", 90, "-c", 4)
    assert figures(report) == (3, 1, 87) and "stopped" not in err


def test_resuming_begins_with_the_tasks_not_yet_tried(evaluate):
    with chat_server(script(ROWS, *[Reply(status=400)] * 16)) as server:
        first, second = (
            evaluate("-n", 20, "-c", 1, "--out", "run", url=server.url)[1] for _ in "12"
        )
    assert (first["graded"], first["errors"], figures(second)) == (0, 16, (4, 1, 16))


def test_a_query_goes_with_every_request(against):
    async def handler(request, body):
        right = dict(request.query) == {"api-version": "2025-01-01"}
        return (
            None if right and request.headers["api-key"] == KEY else error(404, "no such version")
        )

    status, report, _, _ = against(
        handler, "-n", 2, path="/chat/completions?api-version=2025-01-01"
    )
    assert (status, figures(report)) == (0, (2, 1, 0))


def test_the_environment_s_proxy_is_used(evaluate, monkeypatch, closed_url):
    with chat_server(SOLVE) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        status, report, _ = evaluate("-n", 2, url=closed_url)
    assert (status, figures(report)) == (0, (2, 1, 0))
    assert {f"http://{headers['Host']}/v1" for headers, _ in proxy.requests} == {closed_url}


@pytest.mark.parametrize("ending", ["drops", "hangs"])
def test_a_finished_reply_is_kept_whatever_becomes_of_its_stream(against, ending, monkeypatch):
    monkeypatch.setattr(streaming, "USAGE_SECONDS", 0.1)

    async def handler(request, body):
        pause = 600 if ending == "hangs" else 0.05
        response = await streamed(request, delta(answer_to(body), "stop"), pause)
        request.transport.abort()
        return response

    status, report, _, bodies = against(handler, "-n", 1)
    assert (status, figures(report), len(bodies)) == (0, (1, 1, 0), 1)


@pytest.mark.parametrize(("alive", "calls"), [(True, 1), (False, 2)])
def test_before_its_first_text_a_stream_lives_on_keep_alives(against, alive, calls, monkeypatch):
    for name in ("STALL_SECONDS", "THINKING_SECONDS"):
        monkeypatch.setattr(asking, name, 0.8)
    asked = count()

    async def handler(request, body):
        if next(asked):
            return None
        response = await streamed(request, 0 if alive else 600)
        for _ in range(20):
            await response.write(b": thinking\n\n")
            await asyncio.sleep(0.1)
        await response.write(f"data: {json.dumps(delta(answer_to(body), 'stop'))}\n\n".encode())
        return response

    status, report, _, bodies = against(handler, "-n", 1)
    assert (status, figures(report), len(bodies)) == (0, (1, 1, 0), calls)


def test_an_error_that_a_stream_hides_is_asked_for_plainly(against):
    async def handler(request, body):
        hidden = web.Response(
            text="error: {}\n\ndata: [DONE]\n\n", content_type="text/event-stream"
        )
        return hidden if body.get("stream") else error(400, "exceeds the context")

    assert "exceeds the context" in against(handler, "-n", 1)[1]["notes"][0]
