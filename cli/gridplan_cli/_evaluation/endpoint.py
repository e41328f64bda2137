"""The server to ask, as the user named it, and what to tell them when it fails."""

import os
import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import SplitResult, urlsplit
from urllib.request import getproxies, proxy_bypass

from gridplan import GridplanError
from gridplan._adapters.records import without_key
from gridplan._grading.responses import ServerError

KEY_VARIABLE = "OPENAI_API_KEY"
AUTH_ERRORS = (401, 403)
REQUEST_ERRORS = (400, 413, 422)
"""These are about one request. Other tasks may well succeed."""
PAYMENT_REQUIRED = 402
MAX_QUOTED_CHARACTERS = 300
MAX_RECORDED_CHARACTERS = 2000

_SECRET_PARAMETER = re.compile(
    r"(key|token|secret|password|sig|signature|auth|code)=", re.IGNORECASE
)


class Halt(ServerError):
    """An error that every further request would get too, so the run stops."""

    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message, status, permanent=True)


class NoTools(Halt):
    """The server does not take a request's tools."""


@dataclass(frozen=True)
class Endpoint:
    model: str
    url: str
    key_variable: str
    sends_key: bool = True

    @property
    def key(self) -> str:
        return os.environ.get(self.key_variable, "") if self.sends_key else ""

    def without_key(self, text: str) -> str:
        return without_key(text, os.environ.get(self.key_variable, ""))

    def explain(self, error: ServerError) -> str:
        """What to look at, and then the server's own words."""
        return f"{self._advice(error)} ({self.quote(str(error))})"

    def _advice(self, error: ServerError) -> str:
        status = error.status
        if isinstance(error, NoTools):
            return (
                "the view tools needs a model and a server that support tool calls "
                "(for vLLM, --enable-auto-tool-choice and --tool-call-parser)"
            )
        if status in AUTH_ERRORS:
            if self.key:
                return f"the server refused the key in {self.key_variable}; set a valid one"
            if not self.sends_key:
                return (
                    "the server wants a key, and none goes over plain HTTP to another machine "
                    f"unasked; use https, or add --api-key-var {self.key_variable}"
                )
            return f"the server wants a key; set {self.key_variable}"
        if status == PAYMENT_REQUIRED:
            return "the account is out of credit or quota"
        if status == 404:
            return "check --model, and --base-url, which usually ends in /v1"
        if status == 429:
            return "the server limits your rate; lower --concurrency or raise --retries"
        if status in REQUEST_ERRORS:
            return "the server rejects the request; check --model and the sampling options"
        return f"check the server at {self.url}"

    def quote(self, error: str) -> str:
        return " ".join(self.without_key(error).split())[:MAX_QUOTED_CHARACTERS]


def user_endpoint(model: str, url: str, key_variable: str | None) -> Endpoint:
    """No error quotes the rejected value, which may be an API key in the wrong place."""
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or parts.fragment or not url.strip().isprintable():
        raise GridplanError("--base-url is not a URL such as http://127.0.0.1:8000/v1")
    if "@" in parts.netloc or _SECRET_PARAMETER.search(parts.query):
        raise GridplanError(
            "--base-url is saved with the run, so it takes no password and no query with a key; "
            f"put the key in {KEY_VARIABLE}"
        )
    base = parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions")).geturl()
    sends_key = bool(key_variable) or parts.scheme == "https" or _stays_on_loopback(parts)
    endpoint = Endpoint(model, base, key_variable or KEY_VARIABLE, sends_key)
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


def _stays_on_loopback(url: SplitResult) -> bool:
    proxies = {} if proxy_bypass(url.netloc) else getproxies()
    proxy = proxies.get("http") or proxies.get("all")
    hops = [url, urlsplit(proxy if "//" in proxy else f"//{proxy}")] if proxy else [url]
    return all(_is_loopback(hop.hostname or "") for hop in hops)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
