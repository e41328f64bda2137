"""Repairing a model's JSON object. Each pattern scans the text once."""

import json
import re
from unicodedata import normalize

from gridplan._grading.json_text import loads

STARTS = "{", "\uff5b", "//", "/*", "#"
"""How a text that is worth repairing begins."""

# A closing quote is optional, so that an unclosed string is scanned once and not from every quote.
_STRING = r"""("(?:[^"\\]++|\\.?)*+"?|'(?:[^'\\]++|\\.?)*+'?)"""
_STRINGS = re.compile(_STRING, re.DOTALL)
_COMMENTS = re.compile(rf"{_STRING}|/\*.*?(?:\*/|\Z)|(?://|#)(?:(?!\}}\Z)[^\n])*+", re.DOTALL)
# An unquoted value runs to the next key, or to the end of its object.
_BARE_VALUES = re.compile(
    _STRING + r"""|:\s*+(?![\[{])((?:[^,:{}"']|\{[^:{}"']*+\}|,(?!\s*+["'}]))++)(?=[,}])""",
    re.DOTALL,
)
_ESCAPES = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\')
_TRAILING_COMMA = re.compile(r",\s*+(?=[\]}])")
_FENCE_LANGUAGE = re.compile(r"[A-Za-z][A-Za-z0-9]*")
_CURLY_QUOTES = str.maketrans("\u201c\u201d\u201e\u2018\u2019", '"""\'\'')
_PYTHON = {"(": "[", ")": "]", "None": "null", "True": "true", "False": "false"}


def unfenced(submission: str) -> str:
    """Without a code fence or backticks."""
    parts = submission.split("```", 3)
    if len(parts) == 3 and not submission.lstrip().startswith("{"):
        language = _FENCE_LANGUAGE.match(parts[1])
        submission = parts[1][language.end() :] if language else parts[1]
    return submission.strip().strip("`").strip()


def repaired(text: str) -> str:
    """Fixes comments, Python syntax, curly quotes, trailing commas and stray backslashes.

    A formula, or any other value that JSON lacks, becomes text. It is never evaluated.
    """
    text = _COMMENTS.sub(lambda found: found[1] or " ", text)
    if not text.isascii():
        text = _plain_punctuation(text)
    parts = _STRINGS.split(_BARE_VALUES.sub(_quoted, text))
    for index, part in enumerate(parts):
        if index % 2 == 0:
            parts[index] = _from_python(part)
        elif part[0] == "'":
            parts[index] = json.dumps(part[1:-1].replace("\\'", "'"))
        else:
            parts[index] = _ESCAPES.sub(lambda found: found[1] or "\\\\", part)
    return "".join(parts)


def _plain_punctuation(text: str) -> str:
    """Curly quotes and full-width characters, outside strings."""
    parts = _STRINGS.split(text)
    parts[::2] = [normalize("NFKC", part).translate(_CURLY_QUOTES) for part in parts[::2]]
    return "".join(parts)


def _from_python(text: str) -> str:
    for python, plain in _PYTHON.items():
        text = text.replace(python, plain)
    return _TRAILING_COMMA.sub("", text)


def _quoted(found: re.Match[str]) -> str:
    # An unclosed bracket means a tuple whose next item is a string.
    if not (value := found[2]) or value.count("(") > value.count(")"):
        return found[0]
    try:
        loads(_from_python(value))
    except ValueError:
        return f":{json.dumps(value.strip())}"
    return found[0]
