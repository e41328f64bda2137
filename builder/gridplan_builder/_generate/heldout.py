"""A private `test` split, generated from a secret."""

from hashlib import scrypt

from gridplan import GridplanError
from gridplan._data.splits import DEV, TEST
from gridplan_builder._generate.recipe import Recipe, SubsetRecipe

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
