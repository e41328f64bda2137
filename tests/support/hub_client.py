"""The real Hub client, in a process that knows no other Hub than the stand-in.

The client reads HF_ENDPOINT once, on import, and other tests may have imported it already.
A test module gets the fixtures with `pytest_plugins = ["tests.support.hub_client"]`.
"""

import io
import multiprocessing
import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pkgutil import resolve_name
from threading import Thread
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from gridplan import GridplanError
from gridplan_builder._dataset.writing import build
from gridplan_builder._generate.recipe import heldout_key, heldout_recipe
from tests.support.building import built, route_recipe
from tests.support.hub_server import NAME, WRITER, Hub

# The other schemas would only slow every upload.
_ONE_SCHEMA = patch("gridplan_builder._dataset.writing.SUFFIX", "row.schema.json")


def small(out, seed=0):
    with _ONE_SCHEMA:
        return built(out, train=8, dev=4, seed=seed)


@pytest.fixture
def hub(_hub_session):
    """An empty Hub."""
    _hub_session.hub.reset()
    return _hub_session.hub


@pytest.fixture
def user(_hub_session, hub, tmp_path):
    """Someone with a token for writing and an empty cache."""
    return User(_hub_session.process, tmp_path)


@pytest.fixture
def folders(_hub_session):
    """Built datasets, not to be changed: `first`, `second` (with other rows) and `heldout`.

    `build(out)` builds the first again.
    """
    return _hub_session.folders


@pytest.fixture(scope="session")
def _hub_session(tmp_path_factory):
    home, hub = tmp_path_factory.mktemp("hub"), Hub()
    Thread(target=hub.serve_forever, daemon=True).start()
    spawn = multiprocessing.get_context("spawn")
    process = ProcessPoolExecutor(1, spawn, _point_at, (hub.url, home))
    with _ONE_SCHEMA:
        build(heldout_recipe(route_recipe(), 4), home / "heldout", key=heldout_key("secret" * 6))
    first, second = small(home / "first"), small(home / "second", seed=1)
    folders = SimpleNamespace(first=first, second=second, heldout=home / "heldout", build=small)
    with hub, process:
        yield SimpleNamespace(hub=hub, process=process, folders=folders)
        hub.shutdown()


class User:
    def __init__(self, process, folder):
        self.process, self.folder, self.token, self.patches = process, folder, WRITER, {}

    def __call__(self, function, *args, **options):
        """Calls a module-level function, or one named by its dotted path, in the client's process.

        Its waits are not waited, but kept in `self.waits`, and its output in `out` and `err`.
        """
        settings = self.folder, self.token, self.patches
        job = self.process.submit(_call, *settings, function, args, options)
        result, self.out, self.err, self.waits = job.result(timeout=300)
        if isinstance(result, Exception):
            raise result
        return result

    def publish(self, folder, *flags, name=NAME):
        return self("gridplan_cli.main", ["publish", str(folder), name, "--jobs", "1", *flags])

    def rows(self, dataset=NAME, split="dev"):
        return self("tests.support.building.rows_of", dataset, split=split)

    def copy(self, folder):
        return shutil.copytree(folder, self.folder / folder.name)


def _point_at(url, home):
    assert "huggingface_hub" not in sys.modules
    for name in list(os.environ):
        if name.upper().startswith(("HF_", "HUGGING", "SSL_")) or name.upper().endswith("_PROXY"):
            del os.environ[name]
    os.environ.update(HF_ENDPOINT=url, HF_HOME=str(home / "cache"), HF_UPDATE_DOWNLOAD_COUNTS="0")
    # Nothing here speaks TLS, and reading the certificates would be half of a publish's work.
    os.environ["SSL_CERT_DIR"] = str(home)
    for feature in ("XET", "TELEMETRY", "PROGRESS_BARS"):
        os.environ[f"HF_HUB_DISABLE_{feature}"] = "1"

    import datasets

    # It would ask a second host about every repo.
    datasets.config.USE_PARQUET_EXPORT = False


def _call(folder, token, patches, function, args, options):
    out, err, waits = io.StringIO(), io.StringIO(), []
    patches = {
        "huggingface_hub.constants.HF_HUB_CACHE": str(folder / "cache"),
        "gridplan._data.hub.time": SimpleNamespace(sleep=waits.append),
        **patches,
    }
    os.environ["HF_TOKEN"] = token or ""
    with _patched(patches), chdir(folder), redirect_stdout(out), redirect_stderr(err):
        try:
            call = resolve_name(function) if isinstance(function, str) else function
            result = call(*args, **options)
        except GridplanError as error:
            result = error
    return result, out.getvalue(), err.getvalue(), waits


@contextmanager
def _patched(patches):
    try:
        for target, value in patches.items():
            patch(target, value).start()
        yield
    finally:
        patch.stopall()
