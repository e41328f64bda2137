"""Freshly sampled rows, for tests that need a few tasks of a kind or a tier."""

from functools import cache
from itertools import islice

from gridplan_builder._generate.recipe import levels_of, load_recipe
from gridplan_builder._sampling.strata import seed_range, variant_of
from gridplan_builder._sampling.subsets import SUBSETS, strata_of

TIERS = [(subset, tier) for subset, own in SUBSETS.built_in.items() for tier in own.samplers]


def train_strata(subset, tier):
    """Those of the default recipe. The ladder's higher levels take seconds a task."""
    strata = strata_of(subset, tier, levels_of(load_recipe()["subsets"][subset], tier))
    return [each for each in strata if each.difficulty <= 7]


@cache
def sampled(subset, tier, each=1, share="train"):
    """`each` rows from every stratum of a tier."""
    strata, rows = train_strata(subset, tier), []
    for index, stratum in enumerate(strata):
        key, size = f"{tier}/{index}".encode(), stratum.sampler.batch // 4
        found = (
            row
            for start in range(0, 4000 * size, size)
            for _, row in stratum.sampler.sample(
                stratum,
                tier,
                seed_range(key, variant_of(strata, index), start, start + size),
                share,
            )
        )
        rows += islice(found, each)
    assert len(rows) == each * len(strata)
    return rows


def tagged(submission):
    return f"<answer>{submission}</answer>"
