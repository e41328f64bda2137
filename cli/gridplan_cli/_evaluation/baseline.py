"""A model-free policy behind a loopback chat server, so that it takes a model's own path."""

from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from random import Random

from aiohttp import web

from gridplan._grading import Row, tagged
from gridplan_builder._tasks import POLICIES
from gridplan_cli._evaluation.endpoint import Endpoint

UNSET_VARIABLE = "GRIDPLAN_BASELINE_HAS_NO_KEY"
# verifiers' client would send even a loopback call to the user's proxy.
BASELINE_VARIABLES = {"no_proxy": "127.0.0.1"}


@asynccontextmanager
async def serve_baseline(name: str, rows: Iterable[Row], attempt: str) -> AsyncIterator[Endpoint]:
    """`attempt` seeds the policy, so that a resumed run does not repeat its earlier guesses."""
    by_prompt = {row["prompt"][-1]["content"]: row for row in rows}
    asked: Counter[str] = Counter()

    async def complete(request: web.Request) -> web.Response:
        body = await request.json()
        row = by_prompt[body["messages"][-1]["content"]]
        asked[row["id"]] += 1
        submission = POLICIES[name](row, Random(f"{row['id']} {attempt} {asked[row['id']]}"))
        message = {"role": "assistant", "content": tagged(submission)}
        head = {"id": name, "object": "chat.completion", "created": 0, "model": body["model"]}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return web.json_response({**head, "choices": [choice]})

    # The prompt of a user's map can pass the usual limit of a megabyte.
    app = web.Application(client_max_size=2**30)
    app.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        yield Endpoint(f"{name} baseline", url, UNSET_VARIABLE)
    finally:
        await runner.cleanup()
