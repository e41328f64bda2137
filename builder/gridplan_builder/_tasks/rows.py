"""From a spec to a row, in the split that it belongs to for ever."""

import math
from collections.abc import Iterable, Mapping
from hashlib import sha256
from numbers import Integral, Real
from typing import Any

from gridplan import TaskError
from gridplan._data.splits import SPLITS
from gridplan._grading.json_text import dumps, whole
from gridplan._grading.registry import rules_of
from gridplan_schema._validation import brief, explain, place, validator
from .maker import Solution, maker_of

_SHARES = [name for name, split in SPLITS.items() for _ in range(split.tenths)]


def fingerprints(kind: str, forms: Iterable[bytes]) -> list[bytes]:
    """The hashes of canonical forms. Versions of a kind share them, so a new one cannot leak."""
    family = kind.rpartition("-v")[0].encode() + b"\n"
    return [sha256(family + form).digest()[:16] for form in forms]


def fingerprint_of(kind: str, problem: Any) -> bytes:
    return fingerprints(kind, [maker_of(kind).canonical(problem).encode()])[0]


def share_of(mark: bytes) -> str:
    """`train` for eight fingerprints in ten, `dev` for one and `test` for one."""
    return _SHARES[int.from_bytes(mark[:8]) % 10]


CUSTOM = "custom"
MAX_NESTING = 12
MAX_VALUES = 4_000_000


def make_task(kind: str, spec: Mapping[str, Any]) -> dict[str, Any]:
    """Validates, solves and prompts a spec, and returns its row.

    Raises `TaskError` for an invalid spec, one past the kind's limits or one without a solution.
    """
    plain, problem = read_spec(kind, spec)
    maker = maker_of(kind)
    solution = maker.solve(problem)
    return solved_row(
        kind, CUSTOM, maker.difficulty(problem, solution), None, plain, problem, solution
    )


def read_spec(kind: str, spec: object) -> tuple[Any, Any]:
    """The spec as plain JSON values, and its problem. A `TaskError` has a line for each error."""
    rules = rules_of(kind if isinstance(kind, str) else brief(kind))
    plain = _plain(spec, (), [MAX_VALUES])
    if not validator(f"{kind}.spec")(plain):
        raise TaskError("\n".join(explain(f"{kind}.spec", plain, "spec")))
    return plain, rules.parse(plain)


def solved_row(
    kind: str, tier: str, difficulty: int, seed: int | None, spec: Any, problem: Any, best: Solution
) -> dict[str, Any]:
    prompt = maker_of(kind).prompt(problem)
    return new_row(
        kind, tier, difficulty, seed, prompt, dumps(spec), dumps(best.optimum), best.answer
    )


def new_row(
    kind: str,
    tier: str,
    difficulty: int,
    seed: int | None,
    prompt: str,
    spec: str,
    optimum: str,
    answer: str,
) -> dict[str, Any]:
    digest = sha256(f"{kind}\n{spec}".encode()).hexdigest()
    return {
        "id": f"{kind}-{digest[:16]}",
        "kind": kind,
        "tier": tier,
        "difficulty": difficulty,
        "seed": seed,
        "prompt": [{"role": "user", "content": prompt}],
        "spec": spec,
        "optimum": optimum,
        "answer": answer,
    }


def _plain(value: Any, path: tuple[str | int, ...], budget: list[int]) -> Any:
    """Tuples and arrays become lists and whole floats integers, so that one spec has one id."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping | list | tuple):
        budget[0] -= len(value)
        if budget[0] < 0:
            raise TaskError(f"spec has more than {MAX_VALUES:,} values, which is the limit")
        if len(path) == MAX_NESTING:
            raise TaskError(f"spec is nested more than {MAX_NESTING} deep, which is the limit")
        if isinstance(value, Mapping):
            return {str(key): _plain(each, (*path, key), budget) for key, each in value.items()}
        if all(type(each) is int and abs(each) < 2**53 for each in value):
            return list(value)
        return [_plain(each, (*path, index), budget) for index, each in enumerate(value)]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        if value.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in value):
            return str(value)
        raise TaskError(f"{place('spec', path)} is {brief(value)}, which is not valid Unicode")
    if isinstance(value, Integral):
        if abs(int(value)) < 2**53:
            return int(value)
    elif isinstance(value, Real) and math.isfinite(value):
        return whole(float(value))
    raise TaskError(
        f"{place('spec', path)} is {brief(value)}; a spec holds only text, finite numbers "
        "(whole ones below 2^53), lists and objects"
    )
