"""The server to ask, checked before the seconds that verifiers takes to load."""

import os
from dataclasses import dataclass
from typing import Any

import httpx

from gridplan import GridplanError
from gridplan._adapters import without_key

KEY_VARIABLE = "OPENAI_API_KEY"
REFUSED = (401, 403)
CHECK_SECONDS = 5.0
MAX_FAULT_CHARACTERS = 300


@dataclass(frozen=True)
class Endpoint:
    model: str
    url: str
    key_variable: str

    @property
    def key(self) -> str:
        return os.environ.get(self.key_variable, "")

    def advice(self, status: int | None) -> str:
        """What to look at when the server answers with `status`."""
        if status in REFUSED:
            if self.key:
                return f"the server refused the key in {self.key_variable}; set a valid one"
            return f"the server wants a key; set {self.key_variable}"
        if status == 404:
            return "check --model, and --base-url, which usually ends in /v1"
        if status == 429:
            return "the server limits your rate; lower --concurrency or raise --retries"
        if status in (400, 413, 422):
            return "the server rejects the request; check --model and the sampling options"
        return f"check that the server at {self.url} is running"

    def quote(self, fault: str) -> str:
        return " ".join(without_key(fault, self.key).split())[:MAX_FAULT_CHARACTERS]


def user_endpoint(model: str, url: str, key_variable: str | None) -> Endpoint:
    """No message repeats what it refuses, since that may be a key in the wrong place."""
    try:
        parts = httpx.URL(url)
        sound = parts.scheme in ("http", "https") and parts.host and (parts.port or 0) < 2**16
    except httpx.InvalidURL:
        sound = False
    if not sound:
        raise GridplanError("--base-url is not a URL such as http://127.0.0.1:8000/v1")
    if parts.userinfo or parts.query or parts.fragment:
        raise GridplanError(
            "--base-url is saved with the run, so it takes no password and no query; "
            f"put the key in {KEY_VARIABLE}"
        )
    base = url.rstrip("/").removesuffix("/chat/completions")
    endpoint = Endpoint(model, base, key_variable or KEY_VARIABLE)
    if key_variable and not endpoint.key:
        raise GridplanError(
            "the variable that --api-key-var names is not set; "
            "export the key, and give the variable's name, not its value"
        )
    if not all("!" <= character <= "~" for character in endpoint.key):
        raise GridplanError(
            f"{endpoint.key_variable} holds a space, a line break or a character beyond ASCII; "
            "set it to the key alone"
        )
    return endpoint


def check_server(endpoint: Endpoint) -> None:
    """Raises if the server is out of reach or refuses the key. Other faults show in the run."""
    headers = {"Authorization": f"Bearer {endpoint.key or 'EMPTY'}"}
    hello: dict[str, Any] = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
    try:
        with httpx.Client(base_url=endpoint.url, headers=headers, timeout=CHECK_SECONDS) as client:
            if client.get("models").status_code not in REFUSED:
                return
            # A key may be good for chat and yet barred from the list of models.
            response = client.post("chat/completions", json={"model": endpoint.model, **hello})
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise GridplanError(
            f"cannot reach {endpoint.url} ({endpoint.quote(str(error)) or 'timed out'}); "
            "start the server, or correct --base-url"
        ) from None
    except httpx.HTTPError:
        return
    if response.status_code in REFUSED:
        said = f"HTTP {response.status_code} from {endpoint.url}: {endpoint.quote(response.text)}"
        raise GridplanError(f"{endpoint.advice(response.status_code)} ({said})")
