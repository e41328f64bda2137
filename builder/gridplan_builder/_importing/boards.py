"""Plain-text boards with blank lines between them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gridplan._kinds.route import KIND
from gridplan_builder._files import open_text
from gridplan_builder._importing.results import MAX_SIDE, Candidate, Fault, Options, Origin, Results

TIER = "route"
MAX_BYTES = 32 * 2**20

_NOT_A_CELL = re.compile("[^.#SG]")
_SEPARATORS = re.compile(r"[\s,;|]+")
_LIMIT = re.compile(r"[#\s]*max[\s_-]*moves\s*[:=]?\s*(.*)", re.IGNORECASE)
_LABEL = re.compile(r"#?\s*\d{1,3}[.):]|#\s*\d{1,3}")
_WORD = re.compile(r" [^\W\d_]{3}")
_CLEAN = str.maketrans({"s": "S", "g": "G", "…": "...", "\u200b": None, "\ufeff": None})


@dataclass
class _Block:
    rows: dict[int, str] = field(default_factory=dict)
    """By line number."""
    limits: dict[int, str] = field(default_factory=dict)


def read_boards(path: Path, options: Options) -> Results:
    with open_text(path, MAX_BYTES) as stream:
        for block in _blocks(stream):
            yield from _board(path, block, options.max_moves)


def _is_title(text: str, above: str) -> bool:
    """Whether a line is words. A mistyped row must not pass for one, or it would vanish."""
    if text.startswith("```"):
        return True
    if not _NOT_A_CELL.search(text) or (len(text) == len(above) and " " not in text):
        return False
    letters = [each for each in text[:200] if each.isalpha() and each not in "SG"]
    wordy = len(letters) > text.count(".") + text.count("#") or _WORD.search(text)
    return bool((wordy and len(set(letters)) > 1) or _LABEL.fullmatch(text))


def _blocks(lines: Iterable[str]) -> Iterator[_Block]:
    block, above = _Block(), ""
    for line, raw in enumerate(lines, 1):
        if not above and raw == "\n":
            continue
        text = raw[: 16 * MAX_SIDE].translate(_CLEAN).strip()
        if limit := _LIMIT.fullmatch(text):
            block.limits[line] = limit[1]
        elif text.strip(",;") and not _is_title(text, above):
            above = text
            if len(block.rows) <= MAX_SIDE:
                block.rows[line] = text
        elif block.rows:
            yield block
            block, above = _Block(), ""
    if block.rows or block.limits:
        yield block


def _board(path: Path, block: _Block, max_moves: int | None) -> Results:
    rows = block.rows
    if not rows:
        yield Fault(Origin(path, min(block.limits)), "max_moves has no board; put it above one")
        return
    origin = Origin(path, min(rows))
    # Separators are layout only if they part every two cells; otherwise a space may mean a cell.
    spaced = {line: _SEPARATORS.split(row) for line, row in rows.items()}
    if all(len(cell) <= 1 for cells in spaced.values() for cell in cells):
        rows = {line: "".join(cells) for line, cells in spaced.items()}
    if max(len(rows), *map(len, rows.values())) > MAX_SIDE:
        yield Fault(origin, f"the board is over the limit of {MAX_SIDE:,} cells a side; crop it")
        return
    faults = [Fault(Origin(path, line), cause) for line, cause in _faults(rows)]
    for line, text in block.limits.items():
        if len(block.limits) == 1 and re.fullmatch("[0-9]{1,7}", text):
            max_moves = int(text)
        else:
            faults.append(Fault(Origin(path, line), "give max_moves once, as a whole number"))
    yield from faults
    if not faults:
        board = list(rows.values())
        # No route that visits each cell at most once is longer.
        limit = len(board) * len(board[0]) - 1 if max_moves is None else max_moves
        yield Candidate(origin, TIER, KIND, {"board": board, "max_moves": limit})


def _faults(rows: dict[int, str]) -> Iterator[tuple[int, str]]:
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    for line, row in rows.items():
        if bad := _NOT_A_CELL.search(row):
            yield line, f"cell {bad.end()} is {bad[0]!r}; use . (free), # (wall), S and G"
        elif len(row) != width:
            yield line, f"the row has {len(row)} cells and others {width}; make them one length"
    for letter, name in (("S", "start"), ("G", "goal")):
        lines = [line for line, row in rows.items() if letter in row]
        if (count := sum(row.count(letter) for row in rows.values())) != 1:
            where = f" (lines {', '.join(map(str, lines[:5]))})" if len(lines) > 1 else ""
            yield (
                min(rows),
                f"the board has {count} {name} cells{where}; a board needs exactly one {letter}, "
                "and blank lines go only between boards",
            )
