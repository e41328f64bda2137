"""The table of commands, and how errors become messages and exit statuses."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version

from gridplan import GridplanError
from gridplan_cli._terminal import say

# Each has a module in `_commands` with `add_arguments(parser)` and `run(args)`, which returns the
# exit status. Only the chosen one is imported, and it imports the builder on use, so that
# `--help` need not wait for numpy.
COMMANDS = {
    "build": "build a dataset from a recipe",
    "verify": "check a dataset row by row, and print what baselines score on it",
    "show": "draw a task, with a reply replayed on it",
    "play": "play a task yourself, in the terminal",
    "import": "turn your own problems into a dataset",
    "publish": "upload a dataset to the Hugging Face Hub",
    "export": "write solved tasks as chats, for supervised training",
    "serve": "serve tasks to a trainer through OpenEnv",
    "eval": "run a model or a baseline on tasks, and report",
    "grade": "score a file of replies made elsewhere",
    "report": "summarise a run, or put several in one table",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command line and returns its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        with _lenient_stdout():
            args = _parser(words[0] if words else None).parse_args(words)
            status: int = args.run(args)
    except BrokenPipeError:
        return 141
    except GridplanError as error:
        say(f"gridplan: {error}")
        return 1
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        say(f"gridplan: {cause}")
        return 1
    except KeyboardInterrupt:
        say("gridplan: interrupted")
        return 128 + signal.SIGINT
    return status


@contextmanager
def _lenient_stdout() -> Iterator[None]:
    """Escapes the characters that standard output cannot encode, until the command ends."""
    stream = sys.stdout
    if not isinstance(stream, io.TextIOWrapper):
        yield
        return
    errors = stream.errors
    stream.reconfigure(errors="backslashreplace")
    try:
        yield
    finally:
        try:
            stream.flush()
        except OSError:
            _discard_unwritten(stream)
            raise
        finally:
            stream.reconfigure(errors=errors)


def _discard_unwritten(stream: io.TextIOWrapper) -> None:
    """Python would try the write again as it exits, and print a second error."""
    descriptor = stream.fileno()
    original = os.dup(descriptor)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), descriptor)
        stream.flush()
    finally:
        os.dup2(original, descriptor)
        os.close(original)


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gridplan", description="Planning tasks with exact graders.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"gridplan {version('gridplan')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if name == chosen:
            module = import_module(f"gridplan_cli._commands.{name}_command")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
