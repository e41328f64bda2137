"""Opening a user's text file, in whichever of the usual encodings it was saved."""

import io
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TextIO

import charset_normalizer

from gridplan import GridplanError

MAX_BYTES = 64 * 2**20
MAX_LINES_ABOVE_HEADER = 50
ENCODINGS = [
    *("utf_8", "cp1252", "utf_16", "utf_32"),
    *("utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"),
]

_CHUNK, _HEAD = 2**20, 4096
_END_OF_NON_ASCII = re.compile(rb"[\x80-\xff][\x00-\x7f]{3}")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x19]")
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or zip archive; save the sheet as CSV, or unpack the archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook or Word document; save it as CSV or plain text",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"PAR1": "a Parquet file; export it as CSV or JSON Lines",
    b"%PDF-": "a PDF; give the text or CSV file that it was made from",
    b"{\\rtf": "rich text; save it as plain text",
}


class FileTooLarge(GridplanError):
    """For a caller with a better remedy than splitting the file."""


class WrongEncoding(GridplanError):
    """For a caller that lets the user name the encoding."""


@contextmanager
def open_text(
    path: Path,
    max_bytes: int = MAX_BYTES,
    newline: str | None = None,
    errors: str = "strict",
    encodings: Sequence[str] = ENCODINGS,
    encoding: str | None = None,
) -> Iterator[TextIO]:
    """The file as a stream of text, in `encoding` or else in the likeliest of `encodings`.

    `newline` and `errors` are those of `open`.
    """
    with ExitStack() as stack:
        try:
            raw: IO[bytes] = stack.enter_context(path.open("rb"))
            if not path.is_file():  # A pipe can be read only once, and its encoding takes a pass.
                pipe, raw = raw, stack.enter_context(tempfile.TemporaryFile())
                while raw.tell() <= max_bytes and (chunk := pipe.read(_CHUNK)):
                    raw.write(chunk)
            if raw.seek(0, io.SEEK_END) > max_bytes:
                raise FileTooLarge(
                    f"{path}: the file is over the limit of {max_bytes / 2**20:g} MiB; split it"
                )
            chosen = encoding or _encoding(_sample(raw), encodings)
            _check_is_text(path, raw, chosen)
        except OSError as error:
            raise GridplanError(
                f"{path}: {error.strerror}; name a file that you can read"
            ) from None
        raw.seek(0)
        stream = stack.enter_context(io.TextIOWrapper(raw, chosen, errors, newline))
        try:
            yield stream
        except UnicodeError:
            line = _first_damaged_line(stream)
            cause = f"not in {encoding}" if encoding else "in an unknown encoding"
            raise WrongEncoding(
                f"{path}, line {line}: the text is damaged or {cause}; save it as UTF-8"
            ) from None


def _first_damaged_line(stream: io.TextIOWrapper) -> int:
    stream.seek(0)
    stream.reconfigure(errors="replace")
    try:
        return next((line for line, text in enumerate(stream, 1) if "\ufffd" in text), 1)
    except UnicodeError:  # UTF-16 and UTF-32 will not begin without their mark.
        return 1


def _encoding(sample: bytes, encodings: Sequence[str]) -> str:
    """The library's choice, with one-byte encodings first: any short text is also valid UTF-16."""
    # At its usual threshold the library, which expects prose, rejects a board as noise.
    matches = charset_normalizer.from_bytes(sample, cp_isolation=list(encodings), threshold=2)
    fitting = [name for match in matches for name in match.could_be_from_charset]
    best = min(fitting, key=lambda name: (name != "utf_8", name != "cp1252"), default="utf_8")
    return "utf_8_sig" if best == "utf_8" else best


def _sample(raw: IO[bytes]) -> bytes:
    """The text round its first characters beyond ASCII, with later ones blanked out.

    The whole would take several times its size in memory, and one damaged byte in it would have
    UTF-8 taken for Windows-1252.
    """
    raw.seek(0)
    chunks = iter(lambda: raw.read(_CHUNK), b"")
    if not (sample := next((chunk for chunk in chunks if not chunk.isascii()), b"")):
        raw.seek(0)
        return raw.read(_HEAD)
    sample += next(chunks, b"")
    found = _END_OF_NON_ASCII.search(sample)
    # A multiple of four bytes cuts no character of UTF-16 or UTF-32 in two.
    end = found.end() // 4 * 4 if found else len(sample)
    return sample[:end] + re.sub(rb"[\x80-\xff]", b"?", sample[end : end + _HEAD])


def _check_is_text(path: Path, raw: IO[bytes], encoding: str) -> None:
    raw.seek(0)
    head = raw.read(_HEAD)
    for magic, what in _OTHER_FORMATS.items():
        if head.startswith(magic):
            raise GridplanError(f"{path}: this is {what}")
    text = head.decode(encoding, "replace")
    if len(_CONTROLS.findall(text)) > max(2, len(text) / 50):
        raise GridplanError(f"{path}: this is a binary file; give plain text, such as CSV or JSON")
