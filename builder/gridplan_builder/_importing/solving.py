"""Validating and solving candidates. This runs in the worker processes."""

import json
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from gridplan import TaskError
from gridplan._grading.grading import grade, tagged
from gridplan_builder._importing.results import TOO_DEEP, Candidate, prompt_hash
from gridplan_builder._tasks.maker import maker_of
from gridplan_builder._tasks.rows import read_spec, solved_row
from gridplan_builder._tasks.splits import fingerprint_of


class Solved(NamedTuple):
    id: str
    fingerprint: bytes
    packed: bytes
    """The row, compressed: it holds its map twice, as the spec and in the prompt."""
    other_prompt: bool
    """Whether the file gave a prompt that differs from the row's."""


def unpack(packed: bytes) -> Any:
    return json.loads(zlib.decompress(packed))


def solve_all(candidates: Sequence[Candidate]) -> list[Solved | list[str]]:
    """For each candidate, its row or its error messages."""
    results: list[Solved | list[str]] = []
    for candidate in candidates:
        try:
            results.append(_solve(candidate))
        except TaskError as error:
            results.append(str(error).splitlines())
    return results


def _solve(candidate: Candidate) -> Solved:
    kind, spec = candidate.kind, candidate.spec
    maker = maker_of(kind)
    if isinstance(spec, str):
        try:
            spec = json.loads(spec)
        except RecursionError:
            raise TaskError(TOO_DEEP) from None
        except ValueError:
            raise TaskError("spec is text that is not valid JSON; give an object") from None
    spec, problem = read_spec(kind, spec)
    best = maker.solve(problem)
    if candidate.check_optimum and (cause := candidate.check_optimum(best.optimum)):
        raise TaskError(cause)
    difficulty = candidate.difficulty or maker.difficulty(problem, best)
    row = solved_row(kind, candidate.tier, difficulty, None, spec, problem, best)
    if not (replay := grade(row, tagged(row["answer"]))).success:
        raise TaskError(
            f"the grader rejects the solver's answer ({replay.detail}); leave the task out, "
            "and report this as a bug"
        )
    packed = zlib.compress(json.dumps(row).encode(), 1)
    other_prompt = bool(candidate.prompt) and candidate.prompt != prompt_hash(row["prompt"])
    return Solved(row["id"], fingerprint_of(kind, problem), packed, other_prompt)
