"""A selection of a split's rows by tier and difficulty."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, SupportsIndex

from gridplan._errors import GridplanError
from gridplan_schema._validation import brief

MAX_DIFFICULTY = 100

Tiers = Iterable[str] | str | None
Difficulty = Sequence[int] | int | None


class Slice(NamedTuple):
    tiers: tuple[str, ...] | None = None
    difficulty: tuple[int, int] | None = None
    """The lowest and the highest, both included."""

    @property
    def is_whole(self) -> bool:
        return self.tiers is None and self.difficulty is None

    def __str__(self) -> str:
        words = [f"tier {' or '.join(self.tiers)}"] if self.tiers else []
        if self.difficulty:
            words.append("difficulty " + " to ".join(map(str, dict.fromkeys(self.difficulty))))
        return " and ".join(words)

    def settings(self) -> dict[str, list[Any]]:
        """The fields that are set, as a run records them."""
        return {name: list(value) for name, value in self._asdict().items() if value}

    def mask(self, table: Any) -> Any:
        """Whether each row of an Arrow table is in the slice."""
        import pyarrow as pa
        import pyarrow.compute as pc

        low, high = self.difficulty or (0, MAX_DIFFICULTY)
        levels = table["difficulty"]
        mask = pc.and_(pc.greater_equal(levels, low), pc.less_equal(levels, high))
        return pc.and_(mask, pc.is_in(table["tier"], pa.array(self.tiers))) if self.tiers else mask


WHOLE = Slice()


def read_slice(tiers: Tiers, difficulty: Difficulty) -> Slice:
    """Checks a user's arguments. One name stands for a list, and one number for a range."""
    names = None if tiers is None else _names(tiers)
    return Slice(names, None if difficulty is None else _range(difficulty))


def _names(tiers: Any) -> tuple[str, ...]:
    names = [tiers] if isinstance(tiers, str) or not isinstance(tiers, Iterable) else list(tiers)
    if not names or not all(isinstance(name, str) and name.isprintable() for name in names):
        raise GridplanError(f"tiers is {brief(tiers)}; give one or more names, or None for all")
    return tuple(sorted(set(names)))


def _range(difficulty: Any) -> tuple[int, int]:
    ends = difficulty if isinstance(difficulty, list | tuple) else [difficulty] * 2
    whole = all(isinstance(end, SupportsIndex) and not isinstance(end, bool) for end in ends)
    if not (whole and len(ends) == 2 and 1 <= ends[0] <= ends[1] <= MAX_DIFFICULTY):
        raise GridplanError(
            f"difficulty is {brief(difficulty)}; give a number from 1 to {MAX_DIFFICULTY}, "
            "or the lowest and the highest, as in (1, 5)"
        )
    return int(ends[0]), int(ends[1])
