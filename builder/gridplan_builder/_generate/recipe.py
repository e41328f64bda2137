"""A recipe: what a dataset holds, with the secret of its held-out split."""

import tomllib
from collections.abc import Mapping, Sequence
from copy import deepcopy
from hashlib import scrypt
from pathlib import Path
from typing import Any, NamedTuple

from gridplan import GridplanError
from gridplan._data.slices import MAX_DIFFICULTY, WHOLE, Slice
from gridplan._data.splits import DEV, SPLITS, TEST
from gridplan_builder._files.text import FileTooLarge, open_text
from gridplan_builder._sampling.strata import Stratum
from gridplan_builder._sampling.subsets import SUBSETS, Levels, has_levels, strata_of, subset_order
from gridplan_schema._validation import explain, unknown

DEFAULTS = {"seed": 0, "on_exhausted": "borrow"}
MAX_BYTES = 2**20

Recipe = dict[str, Any]
SubsetRecipe = dict[str, Any]
"""A recipe's table for one subset."""


class TierPlan(NamedTuple):
    name: str
    weight: int
    levels: Levels
    strata: Sequence[Stratum]
    chosen: Sequence[int]
    """The indices of the strata whose difficulty the split takes."""


def load_recipe(
    path: Path | None = None,
    subsets: Sequence[str] = (),
    counts: Mapping[str, int] | None = None,
    seed: int | None = None,
    part: Slice = WHOLE,
) -> Recipe:
    """A complete recipe: the arguments over the file, and the file over the default."""
    given = {} if path is None else _read(path)
    listed = given.get("subsets") or {name: {} for name in SUBSETS.built_in}
    plans = {}
    for name in subsets or listed:
        if name not in SUBSETS:
            raise GridplanError(unknown("subset", name, SUBSETS))
        plan = _merged(deepcopy(SUBSETS[name].defaults), listed.get(name, {}))
        plans[name] = plan | {"splits": plan["splits"] | dict(counts or {})}
    plans = {name: plans[name] for name in sorted(plans, key=subset_order)}
    recipe: Recipe = DEFAULTS | given | {"subsets": _sliced(plans, part, keep_all=bool(subsets))}
    if seed is not None:
        recipe["seed"] = seed
    check_recipe(recipe, "the command line")
    return recipe


def _merged(usual: SubsetRecipe, own: SubsetRecipe) -> SubsetRecipe:
    """A key replaces the default's value, except `levels` and `difficulties`, which are merged."""
    # The default's weights for one split would bring back tiers that the recipe left out.
    plan = (usual | {"split_tiers": {}} if "tiers" in own else usual) | own
    if "levels" in usual:
        plan["difficulties"] = usual.get("difficulties", {}) | own.get("difficulties", {})
        plan["levels"] = {
            tier: levels | own.get("levels", {}).get(tier, {})
            for tier, levels in usual["levels"].items()
        }
    return plan


def _sliced(
    plans: dict[str, SubsetRecipe], part: Slice, *, keep_all: bool
) -> dict[str, SubsetRecipe]:
    """The same counts of rows, from the slice alone. Unless `keep_all`, a subset may have none."""
    if part.is_whole:
        return plans
    known = dict.fromkeys(tier for name in plans for tier in SUBSETS[name].samplers)
    for tier in part.tiers or ():
        if tier not in known:
            raise GridplanError(unknown("tier", tier, known))
    sliced = {}
    for name, plan in plans.items():
        if part.tiers:
            tiers = [tier for tier in part.tiers if tier in SUBSETS[name].samplers]
            by_split = {
                split: _weights_of(tiers, weights)
                for split, weights in plan.get("split_tiers", {}).items()
            }
            plan = plan | {"tiers": _weights_of(tiers, plan["tiers"]), "split_tiers": by_split}
        if part.difficulty:
            ranges = {split: list(part.difficulty) for split in (DEV, *plan["splits"])}
            plan = plan | {"difficulties": ranges}
        if tier_plans(name, plan, DEV):
            sliced[name] = plan
        elif keep_all:
            raise GridplanError(_no_tasks(name, plan, f"of {part}"))
    if not sliced:
        raise GridplanError(
            "\n".join(_no_tasks(name, plan, f"of {part}") for name, plan in plans.items())
        )
    return sliced


def _weights_of(tiers: Sequence[str], weights: Mapping[str, int]) -> dict[str, int]:
    """A tier that is asked for by name gets rows, even if the recipe leaves it out."""
    return {tier: weights.get(tier) or 1 for tier in tiers}


def _no_tasks(subset: str, plan: SubsetRecipe, wanted: str) -> str:
    tiers = (
        (tier, [each.difficulty for each in strata_of(subset, tier, levels_of(plan, tier))])
        for tier in SUBSETS[subset].samplers
    )
    there = ", ".join(f"{tier} ({min(levels)} to {max(levels)})" for tier, levels in tiers)
    return f"{subset} has no task {wanted}; its tiers and their difficulties are {there}"


def levels_of(plan: SubsetRecipe, tier: str) -> Levels:
    levels: Levels = plan.get("levels", {}).get(tier, {})
    return levels


def tier_plans(subset: str, plan: SubsetRecipe, split: str) -> list[TierPlan]:
    """The tiers that give a split rows, in the subset's own order, so that the order of a recipe's
    lines does not change the rows."""
    weights = plan.get("split_tiers", {}).get(split, plan["tiers"])
    low, high = plan.get("difficulties", {}).get(split, (1, MAX_DIFFICULTY))
    tiers = []
    for tier in filter(weights.get, SUBSETS[subset].samplers):
        strata = strata_of(subset, tier, levels := levels_of(plan, tier))
        if chosen := [n for n, each in enumerate(strata) if low <= each.difficulty <= high]:
            tiers.append(TierPlan(tier, int(weights[tier]), levels, strata, chosen))
    return tiers


def _read(path: Path) -> Recipe:
    try:
        # Only a comment can hold letters beyond ASCII, so a damaged one does no harm.
        with open_text(path, MAX_BYTES, errors="replace") as stream:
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
    check_recipe(recipe, str(path))
    return recipe


def check_recipe(recipe: Recipe, where: str) -> None:
    errors = explain("recipe", recipe, "recipe") or _unknown_names(recipe) or _bad_levels(recipe)
    if errors:
        raise GridplanError("\n".join(f"{where}: {error}" for error in errors))


def _unknown_names(recipe: Recipe) -> list[str]:
    errors = []
    for name, plan in recipe.get("subsets", {}).items():
        if name not in SUBSETS:
            errors.append(unknown("subset", name, SUBSETS))
            continue
        for weights in filter(None, (plan.get("tiers"), *plan.get("split_tiers", {}).values())):
            misnamed = [tier for tier in weights if tier not in SUBSETS[name].samplers]
            errors += [unknown(f"{name} tier", tier, SUBSETS[name].samplers) for tier in misnamed]
            if not any(weights.values()):
                errors.append(f"every tier of {name} has the weight 0; give one a weight above it")
    return errors


def _bad_levels(recipe: Recipe) -> list[str]:
    errors = []
    for name, plan in recipe.get("subsets", {}).items():
        for split, (low, high) in plan.get("difficulties", {}).items():
            if low > high:
                where = f"subsets.{name}.difficulties.{split}"
                errors.append(f"{where} is {[low, high]}; give the smaller number first")
        subset, tiers = SUBSETS[name], plan.get("levels", {})
        if tiers and not has_levels(name):
            return [f"{name} has no levels; choose among its tasks with tiers and difficulties"]
        if wrong := subset.level_errors(tiers, f"recipe.subsets.{name}.levels"):
            return wrong
        for tier, levels in tiers.items():
            if not callable(subset.samplers.get(tier)):
                return [unknown(f"{name} tier", tier, subset.defaults["levels"])]
            try:
                strata_of(name, tier, levels)
            except GridplanError as error:
                errors.append(str(error))
    return errors


def check_counts(recipe: Recipe) -> None:
    """Refuses a split that has no tier to draw on, or is sure to run out."""
    for subset, plan in recipe["subsets"].items():
        for split, count in plan["splits"].items():
            weights = {each.name: each.weight for each in tier_plans(subset, plan, split)}
            if count and not weights:
                raise GridplanError(_no_tasks(subset, plan, f"at the difficulties of {split}"))
            for tier, weight in weights.items():
                wanted = count * weight // sum(weights.values())
                most = SUBSETS[subset].ceilings.get(tier, {}).get(SPLITS[split].share, wanted)
                if wanted > most:
                    raise GridplanError(
                        f"{subset}/{split}/{tier} would run out: it has fewer than {most:,} "
                        f"distinct tasks, and needs {wanted:,}; ask for fewer rows, lower its "
                        "weight, or build another subset"
                    )


SECRET_VARIABLE = "GRIDPLAN_HELDOUT_SECRET"
SHORTEST_SECRET = 32


def heldout_recipe(recipe: Recipe, count: int) -> Recipe:
    """The recipe's subsets with a `test` split alone. The secret takes the seed's place."""
    subsets = {name: _heldout_plan(plan, count) for name, plan in recipe["subsets"].items()}
    return {"on_exhausted": recipe["on_exhausted"], "subsets": subsets}


def _heldout_plan(plan: SubsetRecipe, count: int) -> SubsetRecipe:
    """`test` takes the difficulties of `dev`."""
    kept: SubsetRecipe = {key: plan[key] for key in ("tiers", "levels") if key in plan}
    if DEV in plan.get("difficulties", {}):
        kept["difficulties"] = {TEST: plan["difficulties"][DEV]}
    return {"splits": {TEST: count}, **kept}


def heldout_key(secret: str | None, option: str = "--heldout") -> bytes:
    """A slow hash, since the rows let anyone who has them test guesses at the secret."""
    secret = (secret or "").strip()
    remedy = "make one with: python -c 'import secrets; print(secrets.token_hex(32))'"
    if not secret:
        raise GridplanError(f"{option} needs a secret in {SECRET_VARIABLE}; {remedy}")
    if len(secret) < SHORTEST_SECRET:
        raise GridplanError(
            f"the secret in {SECRET_VARIABLE} is too short: it needs {SHORTEST_SECRET} characters "
            f"or more; {remedy}"
        )
    return scrypt(secret.encode(errors="surrogateescape"), salt=b"gridplan", n=2**14, r=8, p=4)
