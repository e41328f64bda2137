"""The stream and the curriculum as arguments of TRL's `GRPOTrainer`. TRL loads only on use."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol
from uuid import uuid4

from gridplan._data.paths import replacing
from gridplan._errors import GridplanError
from gridplan._grading.grading import Row
from .trl import TRLReward

STATE_FILE = "curriculum.json"
_OBSERVED = ("id", "seed", "tier", "difficulty")


class StreamLike(Protocol):
    """What is needed of the builder's stream, which the grader cannot import."""

    def __next__(self) -> dict[str, Any]: ...
    def share(self, rank: int, ranks: int) -> None: ...


class CurriculumLike(StreamLike, Protocol):
    @property
    def levels(self) -> Mapping[str, int]: ...
    def observe(self, row: Row, reward: float, rollouts: int) -> None: ...
    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, state: Mapping[str, Any]) -> None: ...


def trl_dataset(rows: StreamLike) -> Any:
    """An `IterableDataset` for `GRPOTrainer`, which wants every row on every rank.

    Each rank draws its share of the rows, and receives the rest from the others.
    """
    from accelerate.utils import gather_object
    from datasets import IterableDataset

    # datasets copies and hashes what it is given, but a function stays the same function.
    def gathered() -> Iterator[dict[str, Any]]:
        names = gather_object([name := uuid4()])
        rows.share(names.index(name), len(names))
        while True:
            yield from gather_object([next(rows)])

    return IterableDataset.from_generator(gathered)


def trl_curriculum(
    curriculum: CurriculumLike, reward: str = "success", *, thinking: bool | None = None
) -> dict[str, Any]:
    """`train_dataset`, `reward_funcs` and `callbacks`, for `GRPOTrainer(..., **these)`."""
    from accelerate.utils import gather_object
    from transformers import TrainerCallback

    callback = type("CurriculumCallback", (Checkpoints, TrainerCallback), {})(curriculum)
    return {
        "train_dataset": trl_dataset(curriculum),
        "reward_funcs": [ObservedReward(curriculum, reward, thinking, gather_object)],
        "callbacks": [callback],
    }


class ObservedReward(TRLReward):
    """Reports success to the curriculum, whatever the reward: a poor plan can earn `quality`."""

    def __init__(
        self,
        curriculum: CurriculumLike,
        reward: str,
        thinking: bool | None,
        gather: Callable[[Any], Any],
    ) -> None:
        super().__init__(reward, thinking=thinking)
        self._curriculum, self._gather = curriculum, gather

    def __call__(self, completions: Sequence[object], **columns: Any) -> list[float | None]:
        rewards = super().__call__(completions, **columns)
        successes = rewards
        if self.reward != "success":
            successes = self._rewards("success", completions, columns)
        prompts = zip(*(columns[name] for name in _OBSERVED), strict=True)
        groups: dict[tuple[Any, ...], list[float]] = {}
        # Every rank gets every result, so that all ranks keep the same levels.
        for prompt, success in self._gather(list(zip(prompts, successes, strict=True))):
            if success is not None:
                groups.setdefault(prompt, []).append(success)
        for prompt, group in groups.items():
            row = dict(zip(_OBSERVED, prompt, strict=True))
            self._curriculum.observe(row, sum(group) / len(group), len(group))
        if log_metric := columns.get("log_metric"):
            for tier, level in self._curriculum.levels.items():
                log_metric(f"level/{tier}", float(level))
        return rewards


class Checkpoints:
    """Saves the curriculum in each checkpoint, and loads it when training resumes."""

    def __init__(self, curriculum: CurriculumLike) -> None:
        self._curriculum = curriculum

    def on_init_end(self, args: Any, *_: Any, **__: Any) -> None:
        needed = {"shuffle_dataset": False, "ignore_data_skip": True, "eval_strategy": "no"}
        if any(getattr(args, name) != value for name, value in needed.items()):
            raise GridplanError(
                "a curriculum needs GRPOConfig(shuffle_dataset=False, ignore_data_skip=True), or "
                "TRL draws rows long before their turn; and no eval_strategy, or it would learn "
                "from the evaluation too"
            )

    def on_train_begin(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
        if state.global_step:
            if not (file := _state_file(args, state)).is_file():
                raise GridplanError(f"there is no {file}; resume with the run's own output_dir")
            self._curriculum.load_state_dict(json.loads(file.read_bytes()))

    def on_save(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
        if args.should_save:
            with replacing(_state_file(args, state)) as draft:
                draft.write_text(json.dumps(self._curriculum.state_dict()), encoding="utf-8")


def _state_file(args: Any, state: Any) -> Path:
    return Path(args.output_dir, f"checkpoint-{state.global_step}", STATE_FILE)
