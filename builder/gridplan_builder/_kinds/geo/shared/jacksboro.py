"""Windows of the Jacksboro elevation model, each inside the region of one split.

The model is in the public domain, and is kept as matplotlib's samples hold it:
344 rows from 36.7329 N southward and 403 columns from 84.4138 W eastward, 3 arc seconds apart.
"""

from functools import cache
from importlib.resources import files
from random import Random

import numpy as np
from numpy.typing import NDArray

from gridplan._data.splits import DEV, TEST, TRAIN
from gridplan_builder._sampling.strata import VARIANTS

JACKSBORO_CELL_SIZE = (75, 92)
# Bands of whole rows, since the west is rugged and the east gentle, and every split needs both.
REGIONS = {
    TRAIN: (range(100), range(144, 200), range(244, 344)),
    DEV: (range(100, 144),),
    TEST: (range(200, 244),),
}


@cache
def heights() -> NDArray[np.int16]:
    source = files(__package__) / "data" / "jacksboro.npz"
    with source.open("rb") as file, np.load(file) as archive:
        metres: NDArray[np.int16] = archive["elevation"]
    return metres


def jacksboro_share(seed: int) -> str:
    """The share whose region a seed draws on. A seed's lowest bits name its stratum."""
    return list(REGIONS)[seed // VARIANTS % len(REGIONS)]


def jacksboro_window(rng: Random, share: str, size: int, stride: int = 1) -> list[list[int]]:
    """`size` by `size` heights in metres, from every `stride`th row and column."""
    span = (size - 1) * stride + 1
    top = rng.choice([row for band in REGIONS[share] for row in band[: len(band) - span + 1]])
    left = rng.randrange(heights().shape[1] - span + 1)
    rows: list[list[int]] = heights()[
        top : top + span : stride, left : left + span : stride
    ].tolist()
    return rows
