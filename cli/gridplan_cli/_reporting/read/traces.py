"""The file of rollouts that verifiers saves: v1's episodes, or a classic environment's results."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._adapters.records import error_failure, stored_failure, stored_turns
from gridplan._grading.outcomes import Failure
from gridplan._grading.responses import read_turn
from gridplan._grading.tokens import read_usage
from gridplan_cli._reporting.read.rollouts import Rollout, SplitOrigin
from gridplan_cli._reporting.wording import counted

Record = dict[str, Any]

MAX_LINE_BYTES = 256 * 2**20

_TASK_FIELDS = {"task_id": str, "kind": str, "tier": str, "difficulty": int, "digest": str}
_TOKEN_LIMITS = ("max_input_tokens", "max_output_tokens", "max_total_tokens")
# These deadlines fall after the model has replied, so there is still a reply to grade.
_LATE_TIMEOUTS = ("finalize_timeout", "scoring_timeout")


def read_traces(file: Path, model: str | None, notes: list[str]) -> Iterator[Rollout]:
    """Every rollout in `file`. Lines that are not whole are left out, and `notes` says so."""
    whole = damaged = first = 0
    for number, line in _lines(file):
        record = _record(line)
        if record is not None:
            whole += 1
            yield from _rollouts_in(record, f"{file}, line {number}", model)
        elif line.endswith(b"\n"):
            damaged, first = damaged + 1, first or number
        else:
            notes.append(
                f"The file is cut off in line {number}, which is left out: "
                "the run was interrupted, or is still going."
            )
    if damaged and not whole:
        raise GridplanError(
            f"{file}, line {first}: this is not a rollout in JSON; name a run's folder, "
            "or give a file of ids and replies to `gridplan grade`"
        )
    if not whole:
        raise GridplanError(
            f"{file} holds no finished rollout yet; let the run go on, or resume it"
        )
    if damaged:
        notes.append(f"Left out {counted(damaged, 'damaged line')}, the first at line {first}.")


def rollouts_by_line(file: Path) -> Iterator[tuple[bytes, list[Rollout]]]:
    """Each whole line, with the rollouts in it."""
    for number, line in _lines(file):
        if record := _record(line):
            yield line, _rollouts_in(record, f"{file}, line {number}", None)


def _lines(file: Path) -> Iterator[tuple[int, bytes]]:
    with file.open("rb") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise GridplanError(
                    f"{file}, line {number}: the line is over the limit of "
                    f"{MAX_LINE_BYTES // 2**20} MiB; delete it"
                )
            if not line.isspace():
                yield number, line


def _record(text: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _rollouts_in(record: Record, place: str, model: str | None) -> list[Rollout]:
    try:
        if "traces" in record:
            return list(_episode(record, place, model))
        if "example_id" in record:
            return [_classic(record, place, model)]
    except (AttributeError, KeyError, TypeError, OverflowError):
        raise GridplanError(
            f"{place}: the record is not laid out as verifiers saves one; "
            "fix or delete the line, or upgrade gridplan if a newer verifiers wrote it"
        ) from None
    raise GridplanError(
        f"{place}: this is not a rollout that verifiers saved; name a run's folder, "
        "or give a file of ids and replies to `gridplan grade`"
    )


def _episode(episode: Record, place: str, model: str | None) -> Iterator[Rollout]:
    if not episode["traces"]:
        row, data = _task(episode["task"]["data"], place)
        key = str(episode.get("id", place))
        yield Rollout(key, place, row, data, failure=_failure(episode, episode))
    for index, trace in enumerate(episode["traces"]):
        row, data = _task(trace["task"]["data"], place)
        said = [node["message"] for node in trace.get("nodes", ()) if node.get("sampled")]
        turns = stored_turns(said, trace.get("calls", ()))
        stop, info = trace.get("stop_condition") or "", trace.get("info", {})
        success = _number(trace.get("metrics", {}).get("success"))
        late = stop.endswith("_timeout") and stop not in _LATE_TIMEOUTS
        failure = stored_failure(stop, info)
        if not failure and (late or not (turns and trace["ok"])):
            failure = _failure(trace, episode)
        elif not failure and stop in _TOKEN_LIMITS and not success:
            failure = Failure("truncated")
        rewards = [each for each in trace.get("rewards", {}).values() if each]
        reward = sum(each["score"] * each.get("weight", 1) for each in rewards if "score" in each)
        named = trace.get("agent", {}).get("config", {}).get("model") or model
        yield Rollout(
            # A replay gives each copy of a trace a new episode, so only the trace's id will do.
            key=str(trace.get("id", f"{place} {index}")),
            place=place,
            row=row,
            data=data,
            turns=turns,
            failure=failure,
            model=named and str(named),
            reward=_number(reward) if rewards else None,
            recorded_success=success,
            thinking=bool(info.get("thinking")),
        )


def _failure(trace: Record, episode: Record) -> Failure:
    stop = trace.get("stop_condition") or ""
    if errors := trace.get("errors") or episode.get("errors"):
        last = errors[-1]
        return error_failure(last["type"], last["message"], last.get("status_code"))
    if stop.endswith("_timeout") or episode.get("is_timeout"):
        return Failure("timeout", f"the rollout ran out of time ({stop or 'episode_timeout'})")
    return Failure("other_error", f"the rollout ended without a reply ({stop or 'no cause given'})")


def _classic(result: Record, place: str, model: str | None) -> Rollout:
    columns = {name: result.get(name) for name in ("prompt", "answer")}
    row, data = _task(columns | result.get("info", {}), place)
    stop, failure = result.get("stop_condition"), None
    if stop == "timeout_reached":
        failure = Failure("timeout", f"the rollout ran out of time ({stop})")
    elif error := result.get("error"):
        # The outermost error is often bare, with the server's own words further down the chain.
        failure = error_failure(error["error"], error["error_chain_repr"])
    elif stop == "prompt_too_long":
        failure = Failure("overflow")
    elif not result.get("completion"):
        failure = _failure(result, {})
    turn = read_turn(result.get("completion"))
    turn.finish_reason = "length" if result.get("is_truncated") else ""
    usage = result.get("token_usage") or {}
    turn.tokens = read_usage({name: round(count) for name, count in usage.items() if count})
    return Rollout(
        key=place,
        place=place,
        row=row,
        data=data,
        turns=[turn],
        failure=failure,
        model=model,
        reward=_number(result.get("reward")),
        recorded_success=_number(result.get("metrics", {}).get("success")),
        thinking=bool(result["info"].get("thinking")),
    )


def _task(fields: Record, place: str) -> tuple[Record, SplitOrigin]:
    for name, wanted in _TASK_FIELDS.items():
        if not isinstance(fields.get(name), wanted):
            raise GridplanError(
                f"{place}: the task has no {name}, so it is not one of gridplan's; "
                "name a run of the gridplan environment"
            )
    columns = ("kind", "tier", "difficulty", "prompt", "spec", "optimum", "answer", "view")
    row = {"id": fields["task_id"], **{name: fields.get(name) for name in columns}}
    dataset = str(fields["dataset"]) if fields.get("dataset") else None
    return row, SplitOrigin(dataset, str(fields["subset"]), str(fields["split"]), fields["digest"])


def _number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None
