"""The HTTP session that the Hub's client uses while publishing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from huggingface_hub import get_session, set_client_factory

from gridplan._data.hub import is_lost, is_transient

SILENT_SECONDS = 60.0


@contextmanager
def impatient_client() -> Iterator[None]:
    """Gives every request a time limit, and makes a passing fault raise at once.

    As it comes, the client waits for ever on a silent server, and repeats some requests by itself
    without reading the head again.
    """
    usual = get_session()
    make = partial(type(usual), follow_redirects=True, event_hooks=usual.event_hooks)

    def impatient() -> Any:
        client: Any = make(timeout=SILENT_SECONDS)
        client.send = partial(_send_once, client.send)
        return client

    set_client_factory(impatient)
    try:
        yield
    finally:
        set_client_factory(partial(make, timeout=usual.timeout))


def _send_once(send: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """Raises only types that the client's own retries do not catch."""
    try:
        response = send(*args, **options)
    except Exception as error:
        if is_lost(error):
            raise ConnectionError(f"{type(error).__name__}: {error}") from error
        raise
    if is_transient(response.status_code):
        response.close()
        response.raise_for_status()
    return response
