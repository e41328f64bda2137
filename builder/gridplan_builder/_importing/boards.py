"""Plain-text boards with blank lines between them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from gridplan._kinds.route import KIND
from gridplan_builder._files.text import FileError, FileWarning, Origin, open_text
from gridplan_schema._validation import brief
from .results import MAX_SIDE, Candidate, Options, Results

TIER = "route"
MAX_BYTES = 32 * 2**20
MAX_LINE_LENGTH = 16 * MAX_SIDE
MAX_NOTES_NAMED = 10

_CELLS = ". (free), # (wall), S and G"
_NOT_A_CELL = re.compile("[^.#SG]")
_SEPARATORS = re.compile(r"[\s,;|]+")
_OTHER_SYMBOL = re.compile(r"[^.#SG\s,;|]")
_GAP = re.compile(r"[\s,;]*|`{3,}\s*[a-z]*")
_LIMIT = re.compile(r"[#\s]*max[\s_-]*moves\s*[:=]?\s*(.*)", re.IGNORECASE)
_LABEL = re.compile(r"#?\s*\d{1,3}[.):]|#\s*\d{1,3}")
_WORD = re.compile(r" [^\W\d_]{3}")
_ROW = re.compile(
    r"^(?=.*[SGsg])(?:[.#SGsg…,;|\u200b\ufeff]|[^\S\n])++$|\b[SG][.#]{2}|[.#]{2}[SG]\b",
    re.MULTILINE,
)
_INVISIBLE = str.maketrans({"\u200b": None, "\ufeff": None})
_AS_CELLS = str.maketrans({"s": "S", "g": "G", "…": "..."})


@dataclass
class _Block:
    rows: dict[int, str] = field(default_factory=dict)
    """By line number."""
    limits: dict[int, str] = field(default_factory=dict)


@dataclass
class _Notes:
    """The lines that are neither rows nor titles. The user is warned about them."""

    count: int = 0
    first: dict[int, str] = field(default_factory=dict)

    def add(self, line: int, text: str) -> None:
        self.count += 1
        if len(self.first) < MAX_NOTES_NAMED:
            self.first[line] = text

    def warning(self, path: Path) -> FileWarning:
        (line, text), *rest = self.first.items()
        others = ", ".join(str(line) for line, _ in rest)
        if unnamed := self.count - len(self.first):
            others += f" and {unnamed:,} more"
        also = f" (likewise line{'s' if len(rest) > 1 else ''} {others})" if rest else ""
        cause = f"{brief(text)} is read as a note and left out{also}"
        return FileWarning(Origin(path, line), f"{cause}; a board's rows hold only {_CELLS}")


def has_a_board(text: str) -> bool:
    """Whether some line is a row with a start or a goal, perhaps a mistyped one."""
    return bool(_ROW.search(text))


def read_boards(path: Path, options: Options) -> Results:
    notes = _Notes()
    with open_text(path, MAX_BYTES, encoding=options.encoding) as stream:
        for block in _blocks(_lines(path, stream), notes):
            yield from _board(path, block, options.max_moves)
    if notes.count:
        yield notes.warning(path)


def _lines(path: Path, stream: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Numbered lines. Blank lines, code fences and the end of the file become empty lines."""
    above = ""
    for line, raw in enumerate(stream, 1):
        if not above and raw == "\n":
            continue
        if len(text := raw.strip()) > MAX_LINE_LENGTH:
            cause = f"the line is over the limit of {MAX_LINE_LENGTH:,} characters"
            raise FileError(Origin(path, line), f"{cause}; crop the board")
        text = text.translate(_INVISIBLE).strip()
        above = "" if _GAP.fullmatch(text) else text
        yield line, above
    yield 0, ""


def _width(text: str) -> int | None:
    """The number of cells in a line, whatever their symbols. `None` for a line of words."""
    cells = _SEPARATORS.split(text)
    if len(cells) == 1:
        return len(text)
    return sum(map(len, cells)) if all(len(cell) <= 1 for cell in cells) else None


def _is_prose(text: str, above: str, below: str) -> bool:
    """Whether a line is prose. A mistyped row, or a row of other symbols, is not."""
    if not _NOT_A_CELL.search(text):
        return False
    # Under a row, or above a line of other symbols, a line of the same width is a row.
    foreign = below if _OTHER_SYMBOL.search(below) and not _LIMIT.fullmatch(below) else ""
    if (width := _width(text)) and width in (_width(above), _width(foreign)):
        return False
    letters = [each for each in text[:200] if each.isalpha() and each not in "SG"]
    wordy = len(letters) > text.count(".") + text.count("#") or _WORD.search(text)
    return bool((wordy and len(set(letters)) > 1) or _LABEL.fullmatch(text))


def _may_be_a_row(title: str, row: str) -> bool:
    if (width := _width(title)) is None:
        return len(title) == len(row) and title[-1] in ".#"
    return width == _width(row) or title.isupper()


def _blocks(lines: Iterable[tuple[int, str]], notes: _Notes) -> Iterator[_Block]:
    block, above = _Block(), ""
    title: tuple[int, str] | None = None
    for (line, written), (_, below) in pairwise(lines):
        text = written.translate(_AS_CELLS)
        if limit := _LIMIT.fullmatch(text):
            block.limits[line] = limit[1]
            continue
        is_row = bool(text) and not _is_prose(text, above, below.translate(_AS_CELLS))
        if title and (not is_row or _may_be_a_row(title[1], text)):
            notes.add(*title)
        title = (line, written) if text and not is_row else None
        if is_row:
            above = text
            if len(block.rows) <= MAX_SIDE:
                block.rows[line] = text
        elif block.rows:
            yield block
            block, above = _Block(), ""
    if title:
        notes.add(*title)
    if block.rows or block.limits:
        yield block


def _board(path: Path, block: _Block, max_moves: int | None) -> Results:
    rows = block.rows
    if not rows:
        yield FileError(Origin(path, min(block.limits)), "max_moves has no board; put it above one")
        return
    origin = Origin(path, min(rows))
    # Separators are dropped only if they separate all cells. Otherwise a space may mean a cell.
    spaced = {line: _SEPARATORS.split(row) for line, row in rows.items()}
    if all(len(cell) <= 1 for cells in spaced.values() for cell in cells):
        rows = {line: "".join(cells) for line, cells in spaced.items()}
    if max(len(rows), *map(len, rows.values())) > MAX_SIDE:
        cause = f"the board is over the limit of {MAX_SIDE:,} cells a side; crop it"
        yield FileError(origin, cause)
        return
    errors = [FileError(Origin(path, line), cause) for line, cause in _row_errors(rows)]
    for line, text in block.limits.items():
        if len(block.limits) == 1 and re.fullmatch("[0-9]{1,7}", text):
            max_moves = int(text)
        else:
            errors.append(FileError(Origin(path, line), "give max_moves once, as a whole number"))
    yield from errors
    if not errors:
        board = list(rows.values())
        # No route that visits each cell at most once is longer.
        limit = len(board) * len(board[0]) - 1 if max_moves is None else max_moves
        yield Candidate(origin, TIER, KIND, {"board": board, "max_moves": limit})


def _row_errors(rows: dict[int, str]) -> Iterator[tuple[int, str]]:
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    for line, row in rows.items():
        if bad := _NOT_A_CELL.search(row):
            yield line, f"cell {bad.end()} is {bad[0]!r}; use {_CELLS}"
        elif len(row) != width:
            yield line, f"the row has {len(row)} cells and others {width}; make them one length"
    for letter, name in (("S", "start"), ("G", "goal")):
        lines = [line for line, row in rows.items() if letter in row]
        if (count := sum(row.count(letter) for row in rows.values())) != 1:
            where = f" (lines {', '.join(map(str, lines[:5]))})" if len(lines) > 1 else ""
            remedy = f"a board needs exactly one {letter}, and blank lines go only between boards"
            yield min(rows), f"the board has {count} {name} cells{where}; {remedy}"
