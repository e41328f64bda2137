"""`load_environment`, for either API of verifiers."""

from typing import Any

from gridplan._data.dataset import DatasetName
from gridplan._data.selection import select
from gridplan._data.slices import Difficulty, Tiers
from gridplan._data.splits import DEV
from gridplan._extras import needs_extra


def load_environment(
    subset: str = "route",
    split: str = DEV,
    dataset: DatasetName = None,
    n_samples: int | None = None,
    seed: int = 42,
    reward: str = "success",
    tiers: Tiers = None,
    difficulty: Difficulty = None,
    thinking: bool = False,
) -> Any:
    """What the installed verifiers expects: the classic environment if it has one, else an `Env`.

    The tasks are chosen as in `load_tasks`. `reward` is `success`, `quality` or `rubric`, and
    `thinking` is as in `grade`.
    """
    with needs_extra("verifiers", "gridplan.load_environment"):
        import verifiers

    selection = select(subset, split, dataset, n_samples, seed, tiers, difficulty, reward, thinking)
    if hasattr(verifiers, "load_environment"):
        from .classic import ClassicEnv

        return ClassicEnv(selection)

    import verifiers.v1 as vf

    taskset = {"id": "gridplan", **selection.settings()}
    return vf.load_environment(vf.resolve_env_config({"taskset": taskset}))
