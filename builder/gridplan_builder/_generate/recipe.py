"""Recipes: reading one, and filling in its defaults."""

import tomllib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gridplan import GridplanError
from gridplan._data.slices import MAX_DIFFICULTY, WHOLE, Slice
from gridplan._data.splits import DEV, SPLITS
from gridplan_builder._files.text import FileTooLarge, open_text
from gridplan_builder._generate.subsets import CEILINGS, SUBSETS, Levels, strata_of
from gridplan_builder._sampling.strata import Stratum
from gridplan_schema._validation import explain, unknown

DEFAULT = Path(__file__).with_name("default.toml")
MAX_BYTES = 2**20

Recipe = dict[str, Any]
Plan = dict[str, Any]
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
    default = _read(DEFAULT)
    given = default if path is None else _read(path)
    listed = (default | given)["subsets"]
    plans = {}
    for name in subsets or listed:
        if name not in SUBSETS:
            raise GridplanError(unknown("subset", name, SUBSETS))
        plan = _merged(default["subsets"][name], listed.get(name, {}))
        plans[name] = plan | {"splits": plan["splits"] | dict(counts or {})}
    plans = {name: plans[name] for name in SUBSETS if name in plans}
    recipe = default | given | {"subsets": _sliced(plans, part, keep_all=bool(subsets))}
    if seed is not None:
        recipe["seed"] = seed
    check_recipe(recipe, "the command line")
    return recipe


def _merged(usual: Plan, own: Plan) -> Plan:
    """A key replaces the default's value whole, but for the two that go entry by entry."""
    # The default's weights for one split would bring back tiers that the recipe left out.
    plan = (usual | {"split_tiers": {}} if "tiers" in own else usual) | own
    if "levels" in usual:
        plan["difficulties"] = usual["difficulties"] | own.get("difficulties", {})
        plan["levels"] = {
            tier: levels | own.get("levels", {}).get(tier, {})
            for tier, levels in usual["levels"].items()
        }
    return plan


def _sliced(plans: dict[str, Plan], part: Slice, *, keep_all: bool) -> dict[str, Plan]:
    """The same counts of rows, from the slice alone. Unless `keep_all`, a subset may have none."""
    if part.is_whole:
        return plans
    known = dict.fromkeys(tier for name in plans for tier in SUBSETS[name])
    for tier in part.tiers or ():
        if tier not in known:
            raise GridplanError(unknown("tier", tier, known))
    sliced = {}
    for name, plan in plans.items():

        def kept(weights: Mapping[str, int], tiers: Collection[str] = SUBSETS[name]) -> Any:
            return {tier: weights.get(tier) or 1 for tier in part.tiers or () if tier in tiers}

        if part.tiers:
            by_split = {split: kept(each) for split, each in plan.get("split_tiers", {}).items()}
            plan = plan | {"tiers": kept(plan["tiers"]), "split_tiers": by_split}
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


def _no_tasks(subset: str, plan: Plan, wanted: str) -> str:
    tiers = (
        (tier, [each.difficulty for each in strata_of(subset, tier, levels_of(plan, tier))])
        for tier in SUBSETS[subset]
    )
    there = ", ".join(f"{tier} ({min(levels)} to {max(levels)})" for tier, levels in tiers)
    return f"{subset} has no task {wanted}; its tiers and their difficulties are {there}"


def levels_of(plan: Plan, tier: str) -> Levels:
    levels: Levels = plan.get("levels", {}).get(tier, {})
    return levels


def tier_plans(subset: str, plan: Plan, split: str) -> list[TierPlan]:
    """The tiers that give a split rows, in the subset's own order, so that the order of a recipe's
    lines does not change the rows."""
    weights = plan.get("split_tiers", {}).get(split, plan["tiers"])
    low, high = plan.get("difficulties", {}).get(split, (1, MAX_DIFFICULTY))
    tiers = []
    for tier in filter(weights.get, SUBSETS[subset]):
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
    faults = explain("recipe", recipe, "recipe") or _unknown_names(recipe) or _bad_levels(recipe)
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


def _bad_levels(recipe: Recipe) -> list[str]:
    faults = []
    for name, plan in recipe.get("subsets", {}).items():
        for split, (low, high) in plan.get("difficulties", {}).items():
            if low > high:
                where = f"subsets.{name}.difficulties.{split}"
                faults.append(f"{where} is {[low, high]}; give the smaller number first")
        for tier, levels in plan.get("levels", {}).items():
            if not callable(SUBSETS[name].get(tier)):
                return [f"{name} has no levels; choose among its tasks with tiers and difficulties"]
            try:
                strata_of(name, tier, levels)
            except GridplanError as error:
                faults.append(str(error))
    return faults


def check_counts(recipe: Recipe) -> None:
    """Refuses a split that has no tier to draw on, or is sure to run out."""
    for subset, plan in recipe["subsets"].items():
        for split, count in plan["splits"].items():
            weights = {each.name: each.weight for each in tier_plans(subset, plan, split)}
            if count and not weights:
                raise GridplanError(_no_tasks(subset, plan, f"at the difficulties of {split}"))
            for tier, weight in weights.items():
                wanted = count * weight // sum(weights.values())
                most = CEILINGS.get((subset, tier), {}).get(SPLITS[split].share, wanted)
                if wanted > most:
                    raise GridplanError(
                        f"{subset}/{split}/{tier} would run out: it has fewer than {most:,} "
                        f"distinct tasks, and needs {wanted:,}; ask for fewer rows, lower its "
                        "weight, or build another subset"
                    )
