"""Records in JSON: one a line, each over several lines, or in a list.

They are decoded one at a time, so that each has a line and the file is never held whole.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from gridplan import GridplanError
from gridplan_builder._files.text import open_text
from gridplan_schema._validation import brief

NESTED_TOO_DEEPLY = "the text is nested too deeply"

_CHUNK = 2**16
# The most that must be seen of a number, a word or an opening to tell what it is.
_LOOKAHEAD = 256
_SEPARATORS = re.compile(r"[\s,\ufeff\x1e]+")
_COMMENT = re.compile("//|#|```")
_REST_OF_LINE = re.compile(".+")
_BRACKET = re.compile(r"[\[\]]")
_OPENING = re.compile(r'\[|\{\s*"tasks"\s*:\s*\[')
_CLOSINGS = {"]": re.compile(r"\]"), "]}": re.compile(r"\]\s*\}")}
_RULES = "JSON has straight double quotes, no comments and no comma before a closing bracket"


class JsonFault(NamedTuple):
    line: int
    cause: str
    remedy: str


class JsonRecord(NamedTuple):
    line: int
    place: int
    """Its number, from 1, if it stands in a list, and otherwise 0."""
    value: Any
    fault: JsonFault | None


def read_json_records(
    path: Path, max_bytes: int, max_characters: int, *, strict: bool, encoding: str | None = None
) -> Iterator[JsonRecord]:
    """Each record or its fault. Comments and code fences may stand between records.

    If `strict`, the list may be wrapped as `{"tasks": [...]}`, and must be closed. If not, brackets
    between records count for nothing, a string may hold bare line ends, which are kept as they
    are, and the last of a repeated field wins.
    """
    decoder = json.JSONDecoder(strict=strict, object_pairs_hook=_no_repeats if strict else None)
    with open_text(path, max_bytes, newline=None if strict else "", encoding=encoding) as stream:
        cursor, closing, count, line = _Cursor(stream), "", 0, 1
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
                value, fault = _decode(path, cursor, decoder, max_characters)
                yield JsonRecord(line, count if closing else 0, value, fault)
                if fault and not cursor.skip_past(_next_record(cursor)):
                    return
        if closing:
            fault = JsonFault(line, "the list is never closed", f"add {closing}")
            yield JsonRecord(line, 0, None, fault)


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
        """Moves past the next match, which must lie within a line and the end of the one above."""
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
    """Whether anything follows the separators and comments at the cursor."""
    while True:
        if cursor.take(_COMMENT):
            while cursor.take(_REST_OF_LINE):
                pass
        elif not cursor.take(_SEPARATORS):
            return cursor.unused > 0


def _decode(
    path: Path, cursor: _Cursor, decoder: json.JSONDecoder, max_characters: int
) -> tuple[Any, JsonFault | None]:
    """The record at the cursor, which moves past it unless it has a fault."""
    while True:
        try:
            value, end = decoder.raw_decode(cursor.text, cursor.at)
        except (ValueError, RecursionError) as error:
            if not _ran_out(error):
                return None, _fault(error, cursor)
            if cursor.unused > max_characters:
                break
            if not cursor.read_more():
                return None, _fault(error, cursor)
        else:
            if end - cursor.at > max_characters:
                break
            cursor.move_to(end)
            return value, None
    raise GridplanError(
        f"{path}, line {cursor.line}: the record is over the limit of "
        f"{max_characters:,} characters; shorten it"
    )


def _ran_out(error: Exception) -> bool:
    """A record that is only partly read fails in its last string, or near its end."""
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or error.pos > len(error.doc) - 16
    )


def _next_record(cursor: _Cursor) -> re.Pattern[str]:
    """Finds where to go on after a broken record: a line that opens an object at its indent."""
    return re.compile(rf"\n[ \t]{{{min(cursor.column, 2**16)}}}(?=\{{)")


def _fault(error: Exception, cursor: _Cursor) -> JsonFault:
    line, text = cursor.line, cursor.text
    if isinstance(error, RecursionError):
        return JsonFault(line, NESTED_TOO_DEEPLY, "flatten it")
    if isinstance(error, _RepeatedField):
        return JsonFault(line, f"the field {brief(error.args[0])} is given twice", "keep one")
    if not isinstance(error, json.JSONDecodeError):
        return JsonFault(line, "a number has thousands of digits", "shorten it")
    following = _next_record(cursor).search(text, cursor.at)
    if error.pos >= (following.start() if following else len(text)):
        return JsonFault(line, "the text is not valid JSON: it is cut short", "close its brackets")
    lines = text.count("\n", cursor.at, error.pos)
    column = error.colno if lines else cursor.column + error.pos - cursor.at + 1
    found, cause = brief(text[error.pos : error.pos + 16]), error.msg.removesuffix(" at")
    return JsonFault(
        line + lines,
        f"the text is not valid JSON at column {column}, {found}: {cause[0].lower()}{cause[1:]}",
        _RULES,
    )
