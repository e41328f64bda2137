"""Building a dataset from a recipe."""

from collections.abc import Iterator
from hashlib import scrypt
from pathlib import Path
from typing import Any

from gridplan._collector import collecting_seldom
from gridplan._errors import GridplanError
from gridplan_builder._dealing import Dealer, Picks, Progress, silent
from gridplan_builder._recipe import Recipe, tier_weights
from gridplan_builder._seeds import public_key
from gridplan_builder._splits import share_for
from gridplan_builder._subsets import CEILINGS
from gridplan_builder._tables import grouped_picks
from gridplan_builder._workers import INLINE, Workers
from gridplan_builder._writing import write_dataset

SECRET_VARIABLE = "GRIDPLAN_HELDOUT_SECRET"
SHORTEST_SECRET = 32

# `core` shares tasks with `dev` and goes first, so that it is the same for any size of `dev`.
_DEALING_ORDER = ("core", "dev", "test", "train")


def build(
    recipe: Recipe,
    out: Path,
    workers: Workers = INLINE,
    key: bytes | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Writes the dataset and returns its manifest. `key` is `heldout_key`'s, for a `test` split."""
    _check_ceilings(recipe)
    exhausted: list[str] = []
    dealt = deal(recipe, workers, key, exhausted, progress)
    splits = ((subset, split, grouped_picks(picks)) for subset, split, picks in dealt)
    with collecting_seldom():
        return write_dataset(out, splits, recipe=recipe, private=bool(key), exhausted=exhausted)


def deal(
    recipe: Recipe,
    workers: Workers,
    key: bytes | None,
    exhausted: list[str],
    progress: Progress = silent,
) -> Iterator[tuple[str, str, Picks]]:
    """Each split's rows, which must be read to the end before the next split's."""
    key = key or public_key(int(recipe["seed"]))
    for subset, plan in recipe["subsets"].items():
        dealer = Dealer(
            subset, key, workers, recipe["on_exhausted"] == "borrow", progress, exhausted
        )
        for split in _DEALING_ORDER:
            if count := int(plan["splits"].get(split, 0)):
                yield subset, split, dealer.deal(split, tier_weights(recipe, subset, split), count)


def _check_ceilings(recipe: Recipe) -> None:
    for subset, plan in recipe["subsets"].items():
        for split, count in plan["splits"].items():
            weights = tier_weights(recipe, subset, split)
            for tier, weight in weights.items():
                wanted = count * weight // sum(weights.values())
                most = CEILINGS.get((subset, tier), {}).get(share_for(split), wanted)
                if wanted > most:
                    raise GridplanError(
                        f"{subset}/{split}/{tier} would run out: it has fewer than {most:,} "
                        f"distinct tasks, and needs {wanted:,}; ask for fewer rows, lower its "
                        "weight, or build another subset"
                    )


def rows_of(picks: Picks) -> Iterator[dict[str, Any]]:
    return (row for table in grouped_picks(picks) for row in table.to_pylist())


def heldout_recipe(recipe: Recipe, count: int) -> Recipe:
    """The recipe's subsets with a `test` split alone. The secret takes the seed's place."""
    subsets = {
        name: {"splits": {"test": count}, "tiers": plan["tiers"]}
        for name, plan in recipe["subsets"].items()
    }
    return {"on_exhausted": recipe["on_exhausted"], "subsets": subsets}


def heldout_key(secret: str | None) -> bytes:
    """A slow hash, since the rows let anyone who has them test guesses at the secret."""
    secret = (secret or "").strip()
    remedy = "make one with: python -c 'import secrets; print(secrets.token_hex(32))'"
    if not secret:
        raise GridplanError(f"--heldout needs a secret in {SECRET_VARIABLE}; {remedy}")
    if len(secret) < SHORTEST_SECRET:
        raise GridplanError(
            f"the secret in {SECRET_VARIABLE} is too short: it needs {SHORTEST_SECRET} characters "
            f"or more; {remedy}"
        )
    return scrypt(secret.encode(errors="surrogateescape"), salt=b"gridplan", n=2**14, r=8, p=4)
