"""Records in JSON: one a line, each over several lines, or in a list.

They are decoded one at a time, so each gets a line number and large files are streamed.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from gridplan_schema._validation import brief
from .text import FileError, Origin, open_text

_CHUNK = 2**16
# Enough characters to recognise any of the patterns below.
_LOOKAHEAD = 256
_SEPARATORS = re.compile(r"[\s,\ufeff\x1e]+")
_COMMENT = re.compile("//|#|```")
_REST_OF_LINE = re.compile(".+")
_BRACKET = re.compile(r"[\[\]]")
_OPENING = re.compile(r'\[|\{\s*"tasks"\s*:\s*\[')
_CLOSINGS = {"]": re.compile(r"\]"), "]}": re.compile(r"\]\s*\}")}
_RULES = "JSON has straight double quotes, no comments and no comma before a closing bracket"


class JsonError(NamedTuple):
    line: int
    cause: str
    remedy: str
    too_deep: bool = False


class JsonRecord(NamedTuple):
    line: int
    position: int
    """Its position in a list, from 1. It is 0 outside a list."""
    value: Any
    error: JsonError | None


def read_json_records(
    path: Path, max_bytes: int, max_characters: int, *, strict: bool, encoding: str | None = None
) -> Iterator[JsonRecord]:
    """Each record, or its error. Comments and code fences are allowed between records.

    With `strict`, a list must be closed, and may be wrapped as `{"tasks": [...]}`.
    Without it, brackets between records are ignored, strings keep unescaped line breaks,
    and a repeated field takes its last value.
    """
    decoder = json.JSONDecoder(strict=strict, object_pairs_hook=_no_repeats if strict else None)
    with open_text(path, max_bytes, newline=None if strict else "", encoding=encoding) as stream:
        cursor = _Cursor(stream)
        closing = ""  # What ends the list that is open, if one is.
        count = 0
        while _skip_gap(cursor):
            line = cursor.line
            if not strict and cursor.take(_BRACKET):
                continue
            if strict and not closing and (opening := cursor.take(_OPENING)):
                closing = "]" if opening == "[" else "]}"
            elif closing and cursor.take(_CLOSINGS[closing]):
                closing = ""
            else:
                count += 1
                value, error = _decode(path, cursor, decoder, max_characters)
                yield JsonRecord(line, count if closing else 0, value, error)
                if error and not cursor.skip_past(_next_record(cursor)):
                    return
        if closing:
            error = JsonError(line, "the list is never closed", f"add {closing}")
            yield JsonRecord(line, 0, None, error)


class _Cursor:
    """A place in a stream. `text[at:]` has been read from the stream and not yet used."""

    def __init__(self, stream: TextIO) -> None:
        self.stream, self.text, self.at = stream, "", 0
        self.line, self.column = 1, 0

    @property
    def unused(self) -> int:
        return len(self.text) - self.at

    def read_more(self) -> bool:
        """Doubles the unused text, so that a long record is decoded only a few times."""
        if more := self.stream.read(max(_CHUNK, self.unused)):
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)

    def move_to(self, end: int) -> None:
        if lines := self.text.count("\n", self.at, end):
            self.line += lines
            self.column = end - self.text.rfind("\n", self.at, end) - 1
        else:
            self.column += end - self.at
        self.at = end

    def take(self, pattern: re.Pattern[str]) -> str:
        """Moves past what the pattern matches here, and returns it."""
        while self.unused < _LOOKAHEAD and self.read_more():
            pass
        if match := pattern.match(self.text, self.at):
            self.move_to(match.end())
        return match[0] if match else ""

    def skip_past(self, pattern: re.Pattern[str]) -> bool:
        """Moves past the next match. A match may start with a newline, but not span lines."""
        while not (match := pattern.search(self.text, self.at)):
            self.move_to(max(self.at, self.text.rfind("\n")))
            if not self.read_more():
                return False
        self.move_to(match.end())
        return True


class _RepeatedField(ValueError):
    pass


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(value := dict(pairs)) < len(pairs):
        raise _RepeatedField(Counter(name for name, _ in pairs).most_common(1)[0][0])
    return value


def _skip_gap(cursor: _Cursor) -> bool:
    """Skips separators and comments. Returns whether any text is left."""
    while True:
        if cursor.take(_COMMENT):
            while cursor.take(_REST_OF_LINE):
                pass
        elif not cursor.take(_SEPARATORS):
            return cursor.unused > 0


def _decode(
    path: Path, cursor: _Cursor, decoder: json.JSONDecoder, max_characters: int
) -> tuple[Any, JsonError | None]:
    """Decodes the record at the cursor. The cursor advances only if the record is valid."""
    while True:
        try:
            value, end = decoder.raw_decode(cursor.text, cursor.at)
        except (ValueError, RecursionError) as error:
            if not _needs_more_text(error):
                return None, _describe(error, cursor)
            if cursor.unused > max_characters:
                break
            if not cursor.read_more():
                return None, _describe(error, cursor)
        else:
            if end - cursor.at > max_characters:
                break
            cursor.move_to(end)
            return value, None
    cause = f"the record is over the limit of {max_characters:,} characters; shorten it"
    raise FileError(Origin(path, cursor.line), cause)


def _needs_more_text(error: Exception) -> bool:
    """A record that is only partly read fails in its last string, or near its end."""
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or error.pos > len(error.doc) - 16
    )


def _next_record(cursor: _Cursor) -> re.Pattern[str]:
    """Where to resume after a broken record: the next line that opens an object at its indent."""
    return re.compile(rf"\n[ \t]{{{min(cursor.column, 2**16)}}}(?=\{{)")


def _describe(error: Exception, cursor: _Cursor) -> JsonError:
    line, text = cursor.line, cursor.text
    if isinstance(error, RecursionError):
        return JsonError(line, "the text is nested too deeply", "flatten it", too_deep=True)
    if isinstance(error, _RepeatedField):
        return JsonError(line, f"the field {brief(error.args[0])} is given twice", "keep one")
    if not isinstance(error, json.JSONDecodeError):
        return JsonError(line, "a number has thousands of digits", "shorten it")
    following = _next_record(cursor).search(text, cursor.at)
    if error.pos >= (following.start() if following else len(text)):
        return JsonError(line, "the text is not valid JSON: it is cut short", "close its brackets")
    lines = text.count("\n", cursor.at, error.pos)
    column = error.colno if lines else cursor.column + error.pos - cursor.at + 1
    found = brief(text[error.pos : error.pos + 16])
    reason = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
    cause = f"the text is not valid JSON at column {column}, {found}: {reason}"
    return JsonError(line + lines, cause, _RULES)
