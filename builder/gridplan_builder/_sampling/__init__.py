"""What a kind's sampler is made of: strata, seeds, and the test of hardness."""

from gridplan_builder._sampling.filters import defeats
from gridplan_builder._sampling.levels import Level, Range, in_share, level_stratum
from gridplan_builder._sampling.seeds import (
    VARIANTS,
    public_key,
    seed_range,
    share_of_seed,
    stratum_of,
    stream_key,
    variant_of,
)
from gridplan_builder._sampling.strata import DIFFICULTIES, RejectionSampler, Sample, Seeds, Stratum

__all__ = [
    "DIFFICULTIES",
    "VARIANTS",
    "Level",
    "Range",
    "RejectionSampler",
    "Sample",
    "Seeds",
    "Stratum",
    "defeats",
    "in_share",
    "level_stratum",
    "public_key",
    "seed_range",
    "share_of_seed",
    "stratum_of",
    "stream_key",
    "variant_of",
]
