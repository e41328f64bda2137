"""Digests of rows. They do not depend on how Parquet and PNG encode the rows."""

from collections.abc import Mapping
from hashlib import sha256
from io import BytesIO
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from PIL import Image

from gridplan._data.views import IMAGES
from gridplan._grading.grading import Row
from gridplan_builder._drawing.raster import MAX_SIDE
from gridplan_builder._generate.tables import Table

_FIELDS = ("id", "kind", "tier", "difficulty", "seed", "spec", "optimum", "answer")
_BETWEEN, _AFTER = "\x1f", "\x1e"


def canonical_row(row: Row) -> bytes:
    """What a split's digest hashes for one row."""
    fields = ["" if row[name] is None else str(row[name]) for name in _FIELDS]
    for message in row["prompt"]:
        fields += message["role"], message["content"]
    fields += map(_pixel_hash, row.get(IMAGES) or ())
    return (_BETWEEN.join(fields) + _AFTER).encode()


def _pixel_hash(image: Mapping[str, Any]) -> str:
    """Encoders write different bytes for the same pixels."""
    try:
        with Image.open(BytesIO(image["bytes"]), formats=["PNG"]) as picture:
            if max(picture.size) > MAX_SIDE:
                return "too large"
            pixels = picture.convert("RGB").tobytes()
            return f"{picture.width}x{picture.height} {sha256(pixels).hexdigest()}"
    except (OSError, ValueError, SyntaxError, TypeError, Image.DecompressionBombError):
        return "damaged"


def canonical_rows(table: Table) -> Any:
    """`canonical_row` for a whole table, but faster. `gridplan verify` checks that they agree."""
    if IMAGES in table.schema.names:
        return b"".join(map(canonical_row, table.to_pylist()))
    join, prompts = pc.binary_join_element_wise, table["prompt"]
    messages = join(prompts.values.field("role"), prompts.values.field("content"), _BETWEEN)
    prompt = pc.binary_join(pa.ListArray.from_arrays(prompts.offsets, messages), _BETWEEN)
    fields = [table[name].cast(pa.string()) for name in _FIELDS]
    lines = join(*fields, join(prompt, _AFTER, ""), _BETWEEN, null_handling="replace")
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def dataset_digest(subsets: Mapping[str, Mapping[str, Any]]) -> str:
    lines = [
        f"{subset}/{split} {entry['digest']}\n"
        for subset, splits in subsets.items()
        for split, entry in splits.items()
    ]
    return sha256("".join(sorted(lines)).encode()).hexdigest()
