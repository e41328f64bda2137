"""Recipes: reading one, and filling in its defaults."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._data import SPLITS
from gridplan_builder._files import FileTooLarge, open_text
from gridplan_builder._generate.subsets import CEILINGS, SUBSETS
from gridplan_schema._validation import explain, unknown

DEFAULT = Path(__file__).with_name("default.toml")
MAX_BYTES = 2**20

Recipe = dict[str, Any]


def load_recipe(
    path: Path | None = None,
    subsets: Sequence[str] = (),
    counts: Mapping[str, int] | None = None,
    seed: int | None = None,
) -> Recipe:
    """A complete recipe: the arguments over the file, and the file over the default."""
    default = _read(DEFAULT)
    given = default if path is None else _read(path)
    listed = (default | given)["subsets"]
    plans = {}
    for name in subsets or listed:
        if name not in SUBSETS:
            raise GridplanError(unknown("subset", name, SUBSETS))
        usual, own = default["subsets"][name], listed.get(name, {})
        # The default's weights for one split would bring back tiers that the recipe left out.
        plan = (usual | {"split_tiers": {}} if "tiers" in own else usual) | own
        plans[name] = plan | {"splits": plan["splits"] | dict(counts or {})}
    recipe = default | given | {"subsets": {name: plans[name] for name in SUBSETS if name in plans}}
    if seed is not None:
        recipe["seed"] = seed
    _check(recipe, "the command line")
    return recipe


def tier_weights(recipe: Recipe, subset: str, split: str) -> dict[str, int]:
    """In the subset's own order, so that the order of a recipe's lines does not change the rows."""
    plan = recipe["subsets"][subset]
    weights = plan.get("split_tiers", {}).get(split, plan["tiers"])
    return {tier: int(weights[tier]) for tier in SUBSETS[subset] if weights.get(tier)}


def _read(path: Path) -> Recipe:
    try:
        # Only a comment can hold letters beyond ASCII, so a damaged one does no harm.
        with open_text(path, MAX_BYTES, errors="replace", encodings=["utf_8", "utf_16"]) as stream:
            text = stream.read()
    except FileTooLarge:
        raise GridplanError(
            f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a recipe"
        ) from None
    try:
        recipe = tomllib.loads("\n".join(text.splitlines()).replace("\xa0", " "))
    except (ValueError, RecursionError) as error:
        raise GridplanError(f"{path} is not TOML: {error}") from None
    if not recipe:
        raise GridplanError(f"{path} is empty; for the default recipe, name no file")
    _check(recipe, str(path))
    return recipe


def _check(recipe: Recipe, where: str) -> None:
    faults = explain("recipe", recipe, "recipe") or _unknown_names(recipe)
    if faults:
        raise GridplanError("\n".join(f"{where}: {fault}" for fault in faults))


def _unknown_names(recipe: Recipe) -> list[str]:
    faults = []
    for name, plan in recipe.get("subsets", {}).items():
        if name not in SUBSETS:
            faults.append(unknown("subset", name, SUBSETS))
            continue
        for weights in filter(None, (plan.get("tiers"), *plan.get("split_tiers", {}).values())):
            strange = [tier for tier in weights if tier not in SUBSETS[name]]
            faults += [unknown(f"{name} tier", tier, SUBSETS[name]) for tier in strange]
            if not any(weights.values()):
                faults.append(f"every tier of {name} has the weight 0; give one a weight above it")
    return faults


def check_ceilings(recipe: Recipe) -> None:
    for subset, plan in recipe["subsets"].items():
        for split, count in plan["splits"].items():
            weights = tier_weights(recipe, subset, split)
            for tier, weight in weights.items():
                wanted = count * weight // sum(weights.values())
                most = CEILINGS.get((subset, tier), {}).get(SPLITS[split].share, wanted)
                if wanted > most:
                    raise GridplanError(
                        f"{subset}/{split}/{tier} would run out: it has fewer than {most:,} "
                        f"distinct tasks, and needs {wanted:,}; ask for fewer rows, lower its "
                        "weight, or build another subset"
                    )
