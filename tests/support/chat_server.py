"""A loopback OpenAI-compatible chat server, quick enough to benchmark against.

`python -m tests.support.chat_server [REPLY]` prints its base URL and serves until it is stopped.
"""

import asyncio
import json
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from aiohttp import web

USAGE = {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 12}


@dataclass
class Reply:
    """What to send back, where plain text will not do."""

    content: str | None = None
    reasoning: str | None = None
    finish_reason: str = "stop"
    status: int = 200
    """With any other status, `content` is the error's message."""
    delay: float = 0
    usage: dict | None = field(default_factory=USAGE.copy)
    headers: dict = field(default_factory=dict)
    fields: dict = field(default_factory=dict)
    """Further fields of the message."""


@dataclass
class ChatServer:
    answer: object
    """Text or a `Reply`, or a function from the last message's text to either."""
    key: str | None = None
    """The only key accepted. A refusal quotes the wrong one, as some providers do."""
    handler: object = None
    """Takes the request and its body, and gives a response, or `None` to answer as usual."""
    routes: dict = field(default_factory=dict)
    """For other APIs: by path, a function from a request's body to the response's."""
    record: bool = True
    url: str = ""
    requests: list = field(default_factory=list)
    """The headers and the body of each call."""

    async def models(self, request):
        # An older aiohttp's response is an empty mapping, and so false.
        if (refusal := self._refusal(request)) is not None:
            return refusal
        return web.json_response({"object": "list", "data": []})

    async def complete(self, request):
        body = json.loads(await request.read())
        if self.record:
            self.requests.append((request.headers.copy(), body))
        if (refusal := self._refusal(request)) is not None:
            return refusal
        if self.handler and (response := await self.handler(request, body)) is not None:
            return response
        reply = self.answer
        if callable(reply):
            reply = reply(body["messages"][-1]["content"])
        if not isinstance(reply, Reply):
            reply = Reply(reply)
        if reply.delay:
            await asyncio.sleep(reply.delay)
        if reply.status != 200:
            return error(reply.status, reply.content or "a fault", reply.headers)
        return completion(body, reply)

    async def other(self, request):
        return web.json_response(self.routes[request.path](await request.json()))

    def _refusal(self, request):
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        wrong = self.key is not None and given != self.key
        return error(401, f"Incorrect API key provided: {given}") if wrong else None


@contextmanager
def chat_server(answer, **options):
    """Serves from a thread, and gives the `ChatServer`."""
    server = ChatServer(answer, **options)
    app = web.Application()
    app.router.add_get("/v1/models", server.models)
    app.router.add_post("/v1/chat/completions", server.complete)
    for path in server.routes:
        app.router.add_post(path, server.other)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def wait_for(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    try:
        wait_for(runner.setup())
        wait_for(web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start())
        server.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        yield server
    finally:
        wait_for(runner.cleanup())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def error(status, message, headers=None):
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)


def completion(body, reply):
    message = {"role": "assistant", "content": reply.content, **reply.fields}
    if reply.reasoning is not None:
        message["reasoning_content"] = reply.reasoning
    head = {"id": "chat", "created": 0, "model": body["model"], "usage": reply.usage}
    choice = {"index": 0, "finish_reason": reply.finish_reason}
    if not body.get("stream"):
        choices = [{**choice, "message": message}]
        return web.json_response({**head, "object": "chat.completion", "choices": choices})
    chunk = {**head, "object": "chat.completion.chunk", "choices": [{**choice, "delta": message}]}
    events = f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
    return web.Response(text=events, content_type="text/event-stream")


if __name__ == "__main__":
    text = sys.argv[1] if len(sys.argv) > 1 else "<answer>RRDD</answer>"
    with chat_server(text, record=False) as running, suppress(KeyboardInterrupt):
        print(running.url, flush=True)
        threading.Event().wait()
