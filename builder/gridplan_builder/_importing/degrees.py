"""Latitudes and longitudes as people write them."""

import re
import unicodedata

from gridplan import GridplanError
from gridplan_schema._validation import brief

_AXES = {"latitude": (90, "NS"), "longitude": (180, "EW")}
_SIGNS = str.maketrans(
    {"\u2212": "-", "\u2013": "-", ",": ".", "\u200b": None, "\u200e": None}
    | dict.fromkeys("\u00ba\u02da", "°")
    | dict.fromkeys("\u2032\u2019", "'")
    | dict.fromkeys("\u2033\u201d", '"')
)
_NUMBER = r"(?:\d++\.?+\d*+|\.\d++)"
_ANGLE = re.compile(
    rf"""(?P<before>[NSEW])?\s*(?P<sign>[-+])?\s*
    (?P<degrees>{_NUMBER}(?:E[-+]\d+)?)\s*(?:°|DEG|:)?\s*
    (?:(?P<minutes>{_NUMBER})\s*[':]?\s*(?:(?P<seconds>{_NUMBER})\s*(?:"|'')?\s*)?)?
    (?P<after>[NSEW])?""",
    re.VERBOSE,
)
# How spreadsheets keep a number as text.
_AS_TEXT = re.compile(r"""^'|^="(.*)"$""")


def read_degrees(axis: str, written: str) -> float:
    """Decimal degrees, or degrees, minutes and seconds, with a sign or a hemisphere's letter."""
    most, letters = _AXES[axis]
    text = _AS_TEXT.sub(r"\1", written.strip()).translate(_SIGNS)
    text = " ".join(unicodedata.normalize("NFKC", text).upper().split())
    if not text:
        raise GridplanError(f"the {axis} is empty; fill it in, or delete the row")
    subject = f"the {axis} is {brief(written.strip())}"
    match = _ANGLE.fullmatch(text) if len(text) < 64 else None
    parts = [each for each in match.group("degrees", "minutes", "seconds") if each] if match else []
    # "48.856.614" is a number that a spreadsheet has mangled, not degrees and minutes.
    if not match or "." in "".join(parts[:-1]) or any(float(each) >= 60 for each in parts[1:]):
        raise GridplanError(f"{subject}; write degrees, such as 48.857 or 48°51'25\"{letters[0]}")
    letter = (match["before"] or "") + (match["after"] or "")
    if letter and (letter not in tuple(letters) or match["sign"]):
        raise GridplanError(f"{subject}; give either a sign or one of {' and '.join(letters)}")
    degrees = sum(float(each) / 60**place for place, each in enumerate(parts))
    if degrees > most:
        hint = "check that the columns are not exchanged, and hold degrees"
        if axis == "longitude" and degrees <= 360:
            hint = "west is negative, so take 360 from a longitude past 180"
        raise GridplanError(f"{subject}, outside -{most} to {most}; {hint}")
    degrees = round(degrees, 9 if len(parts) == 1 else 6)
    return -degrees if match["sign"] == "-" or letter == letters[1] else degrees
