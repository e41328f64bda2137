"""A file of ids and replies: JSON Lines, a JSON array, a table, or the output of a batch API."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from gridplan import GridplanError
from gridplan._data.dataset import read_shard
from gridplan_builder._files.json_records import read_json_records
from gridplan_builder._files.tables import header_key, read_table
from gridplan_builder._files.text import open_text
from gridplan_schema._validation import brief

# A batch needs a distinct id for each request, so users number a task's rollouts.
_NUMBERED = re.compile(r"(.*-v\d+-[0-9a-f]{16})[\W_].*", re.IGNORECASE | re.DOTALL)
_BODY_FIELDS = {"choices", "candidates", "stop_reason", "done_reason", "usage", "promptFeedback"}

MAX_BYTES = 4 * 2**30
MAX_RECORD_CHARACTERS = 128 * 2**20
ID_NAMES = ("task id", "id", "problem id", "question id", "row id", "custom id", "task")
_TEXTS = ("reply", "response", "completion", "output", "generation", "prediction")
_MAKERS = ("model", "llm", "assistant", "generated", "predicted", "raw")
REPLY_NAMES = (
    *_TEXTS,
    *(f"{maker} {text}" for maker in _MAKERS for text in (*_TEXTS, "answer", "text")),
    *("replies", "responses", "completions", "outputs", "generations", "messages"),
)
# What `--rows` writes beside a reply. They count only in a file that has the first three.
ROW_FIELDS = (
    *("outcome", "verdict", "detail", "run", "subset", "thinking", "ended_by", "reward"),
    *("prompt_tokens", "completion_tokens", "reasoning_tokens"),
)
COLUMNS = {
    "id": ID_NAMES,
    # A dataset's own `answer` holds the solution, so it is read last, and then checked.
    "reply": (*REPLY_NAMES, "answer"),
    "certain": REPLY_NAMES,
    "finish": ("finish reason", "done reason", "stop reason"),
    "model": ("model", "model name", "model id"),
    **{name: (name,) for name in ROW_FIELDS},
}

_HEAD = 2**16
_JSON_START = re.compile(r'(?:[\s\ufeff]|(?://|#|```).*\n)*+(\[\s*)?(\{\s*["}]|\])')

Records = Iterator[tuple[int, dict[str, Any]]]
"""Each with its line."""


class ReplyRecord(NamedTuple):
    line: int
    id: str
    value: Any
    """Text, a list, a chat, a response or an answer's own JSON, exactly as the file has it."""
    model: str | None
    finish_reason: str
    from_answer: bool
    """Whether it was read from a column called `answer`."""
    request: str | None
    """In a batch's output, the request's own name."""
    recorded: Mapping[str, Any]
    """In a file that `--rows` wrote, the other fields."""


def read_replies(path: Path) -> Iterator[ReplyRecord]:
    """The replies in the file's order."""
    if path.suffix.lower() == ".parquet":
        records = _named(_parquet_records(path))
    else:
        records = _named(_objects(path)) if _is_json(path) else _table_records(path)
    for line, fields in records:
        name = fields.get("id")
        if isinstance(name, bool) or not isinstance(name, str | int) or not str(name).strip():
            found = "missing" if name in (None, "") else brief(name)
            raise GridplanError(f"{path}, line {line}: the id is {found}; give the task's id")
        if "reply" not in fields:
            raise GridplanError(
                f'{path}, line {line}: the record has no "reply"; add one, or null if there is none'
            )
        response = fields["reply"] if is_response(fields["reply"]) else {}
        model = fields.get("model") or response.get("model") or response.get("modelVersion") or ""
        is_row = all(each in fields for each in ROW_FIELDS[:3])
        yield ReplyRecord(
            line=line,
            id=str(name).strip(),
            value=fields["reply"],
            model=" ".join(normalize("NFC", str(model)).split()) or None,
            finish_reason=str(fields.get("finish") or ""),
            from_answer="certain" not in fields,
            request=fields.get("request"),
            recorded={each: fields.get(each) for each in ROW_FIELDS} if is_row else {},
        )


def _is_json(path: Path) -> bool:
    suffix = path.suffix.lower()
    if path.exists() and not path.is_file():  # Looking into a pipe would use it up.
        return suffix not in (".csv", ".tsv")
    with open_text(path, MAX_BYTES) as stream:
        head = stream.read(_HEAD)
    named_json = suffix in (".json", ".jsonl", ".ndjson")
    return bool(_JSON_START.match(head)) or (named_json and "{" in head) or not head.strip()


def _table_records(path: Path) -> Records:
    optional = COLUMNS.keys() - {"id", "reply"}
    for line, cells, error in read_table(path, COLUMNS, optional, MAX_BYTES):
        if error:
            raise GridplanError(f"{path}, line {line}: {error}")
        if cells["id"].strip() != "```":  # The end of a table pasted from a chat.
            yield line, cells


def _named(records: Records) -> Records:
    """The fields of each record under the names of `COLUMNS`."""
    spellings = {column: list(map(header_key, names)) for column, names in COLUMNS.items()}
    for line, record in records:
        keys = {header_key(key): key for key in record}
        fields = {
            column: record[keys[name]]
            for column, names in spellings.items()
            for name in reversed(names)
            if name in keys
        }
        is_plain = "certain" in fields and fields["reply"] and isinstance(fields["reply"], str)
        if record:
            yield line, fields if is_plain else fields | _batch_fields(record)


def _objects(path: Path) -> Records:
    records = read_json_records(path, MAX_BYTES, MAX_RECORD_CHARACTERS, strict=False)
    for line, _, value, error in records:
        if not isinstance(value, dict):
            cause = error.cause if error else f"found {brief(value)}"
            where = f"on line {error.line}, " if error and error.line != line else ""
            raise GridplanError(
                f"{path}, line {line}: this is not a JSON record ({where}{cause}); "
                'write it as {"id": "...", "reply": "..."}, or delete it'
            )
        yield line, value


def _parquet_records(path: Path) -> Records:
    import pyarrow as pa

    try:
        yield from enumerate((row for batch in read_shard(path) for row in batch.to_pylist()), 1)
    except pa.ArrowException as error:
        raise GridplanError(f"{path} cannot be read as Parquet ({error}); save it again") from None


def is_response(value: object) -> bool:
    if not isinstance(value, Mapping):
        return False
    return bool(value.keys() & _BODY_FIELDS or value.get("error")) or "output" in value


def _batch_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    """Nothing for a record that no batch API wrote. The reply is a response, or has an `error`."""
    request = record.get("custom_id", record.get("key"))
    result, response = record.get("result"), record.get("response")
    if not isinstance(request, str):
        return {}
    body: object
    if isinstance(result, Mapping) and "type" in result:
        body = result.get("message") or {"error": result.get("error") or result["type"]}
    elif isinstance(response, Mapping) and response.keys() & {"body", "status_code"}:
        body = response.get("body") or {"error": record.get("error") or response.get("error")}
        if isinstance(body, Mapping) and (body.get("error") or not is_response(body)):
            body = {"error": body.get("error") or body, "status": response.get("status_code")}
    elif is_response(response):
        body = response
    elif error := record.get("error") or (None if response else record.get("status")):
        body = {"error": error}
    elif "key" in record and "response" in record and not isinstance(response, str):
        body = {"error": "the response holds no reply"}
    else:
        return {}
    numbered = _NUMBERED.fullmatch(request)
    task = numbered[1] if numbered else request
    reply = body if isinstance(body, Mapping) else {"error": str(body)}
    return {"id": task, "reply": reply, "certain": reply, "request": request}
