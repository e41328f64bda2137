"""A file of ids and replies, as JSON Lines, a JSON array or a table."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from gridplan import GridplanError
from gridplan._grading import NOT_RECORDED, model_turns, said_in
from gridplan_builder._files import open_text, read_json_records, read_table
from gridplan_cli._reporting.read.batches import batch_fields, is_response, replies_in
from gridplan_cli._reporting.read.completions import Completion
from gridplan_cli._reporting.read.rollouts import Failure
from gridplan_schema._validation import brief

MAX_BYTES = 4 * 2**30
MAX_RECORD_CHARACTERS = 128 * 2**20
ID_NAMES = ("task id", "id", "problem id", "question id", "row id", "custom id", "task")
REPLY_NAMES = (
    *("reply", "response", "completion", "output", "generation", "prediction", "model reply"),
    *("model response", "model output", "model answer", "replies", "responses", "completions"),
)
# A dataset's own `answer` holds the solution, so it is read last, and never silently.
COLUMNS = {
    "id": ID_NAMES,
    "reply": (*REPLY_NAMES, "answer"),
    "certain": REPLY_NAMES,
    "model": ("model", "model name", "model id"),
}

_MESSAGE_FIELDS = {"role", "message", "content", "parts", "text", "type", "reasoning_content"}
_HEAD = 2**16
_JSON_START = re.compile(r'(?:[\s\ufeff]|(?://|#|```).*\n)*+(\[\s*)?(\{\s*["}]|\])')


class Reply(NamedTuple):
    line: int
    id: str
    said: Completion | Failure
    model: str | None


def read_replies(path: Path, notes: list[str]) -> Iterator[Reply]:
    """The replies in the file's order, each exactly as it stands there."""
    guessed = False
    for line, fields in _json_records(path) if _is_json(path) else _table_records(path):
        name = fields.get("id")
        if isinstance(name, bool) or not isinstance(name, str | int) or not str(name).strip():
            found = "missing" if name in (None, "") else brief(name)
            raise GridplanError(f"{path}, line {line}: the id is {found}; give the task's id")
        if "reply" not in fields:
            raise GridplanError(
                f'{path}, line {line}: the record has no "reply"; add one, or null if there is none'
            )
        guessed |= "certain" not in fields
        model = " ".join(normalize("NFC", str(fields.get("model") or "")).split()) or None
        for said in _replies(fields["reply"]):
            yield Reply(line, str(name).strip(), said, model)
    if guessed:
        notes.append(
            "The replies were read from the column 'answer'. "
            "If that holds the dataset's own answers, call the model's column 'reply'."
        )


def _is_json(path: Path) -> bool:
    suffix = path.suffix.lower()
    if path.exists() and not path.is_file():  # Looking into a pipe would use it up.
        return suffix not in (".csv", ".tsv")
    with open_text(path, MAX_BYTES) as stream:
        head = stream.read(_HEAD)
    named_json = suffix in (".json", ".jsonl", ".ndjson")
    return bool(_JSON_START.match(head)) or (named_json and "{" in head) or not head.strip()


def _table_records(path: Path) -> Iterator[tuple[int, Mapping[str, Any]]]:
    for line, cells, fault in read_table(path, COLUMNS, ["certain", "model"], MAX_BYTES):
        if fault:
            raise GridplanError(f"{path}, line {line}: {fault}")
        if cells["id"].strip() != "```":  # The end of a table pasted from a chat.
            yield line, cells


def _json_records(path: Path) -> Iterator[tuple[int, Mapping[str, Any]]]:
    spellings = {column: [_plain(name) for name in names] for column, names in COLUMNS.items()}
    for line, record in _objects(path):
        keys = {_plain(key): key for key in record}
        fields = {
            column: record[keys[name]]
            for column, names in spellings.items()
            for name in reversed(names)
            if name in keys
        }
        if batch := batch_fields(record):
            fields |= {**batch, "certain": True}
        if record:
            yield line, fields


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    records = read_json_records(path, MAX_BYTES, MAX_RECORD_CHARACTERS, strict=False)
    for line, _, value, fault in records:
        if not isinstance(value, dict):
            cause = fault.cause if fault else f"found {brief(value)}"
            where = f"on line {fault.line}, " if fault and fault.line != line else ""
            raise GridplanError(
                f"{path}, line {line}: this is not a JSON record ({where}{cause}); "
                'write it as {"id": "...", "reply": "..."}, or delete it'
            )
        yield line, value


def _replies(value: Any) -> list[Completion | Failure]:
    """Those that a field holds: one, several, a chat, a response, or an answer's own JSON."""
    items: list[Any] = value if isinstance(value, list) else [value]
    if all(item is None or isinstance(item, str) for item in items):
        missing = Failure("other_error", "the reply is null")
        return [missing if item is None else Completion(item) for item in items or [None]]
    if is_response(value):
        return replies_in(value)
    if all(isinstance(item, dict) and item.keys() & _MESSAGE_FIELDS for item in items):
        earlier = tuple(_completion(each).message() for each in model_turns(value)[:-1])
        return [_completion(value)._replace(earlier=earlier)]
    # Tags in one of the object's strings are no answer.
    return [Completion(json.dumps(value, ensure_ascii=False).replace("<", "\\u003c"))]


def _completion(message: object) -> Completion:
    text, reasoned = said_in(message)
    return Completion(text, NOT_RECORDED if reasoned else "")
