"""A run's folder as verifiers saves it: its settings, and its file of rollouts."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._adapters.records import error_failure, stored_failure, stored_turns
from gridplan._data.dataset import open_dataset
from gridplan._data.paths import real_path
from gridplan._grading.outcomes import Failure
from gridplan._grading.responses import read_turn
from gridplan._grading.tokens import read_usage
from gridplan_cli._records import RUN_FILES
from ..wording import counted
from .rollouts import PENDING, Rollout, SplitOrigin

Record = dict[str, Any]

TASKS_FILE = "tasks.jsonl"
MAX_LINE_BYTES = 256 * 2**20
MAX_FOLDERS = 10_000
MAX_NAMED = 5
OTHER_INPUT = "or give a file of ids and replies to `gridplan grade`"

# A report can do without the settings, whatever is wrong with them.
_UNUSABLE = (OSError, ValueError, RecursionError, LookupError, TypeError, AttributeError)
_TASK_FIELDS = {"task_id": str, "kind": str, "tier": str, "difficulty": int, "digest": str}
_TOKEN_LIMITS = ("max_input_tokens", "max_output_tokens", "max_total_tokens")
# These deadlines fall after the model has replied, so there is still a reply to grade.
_LATE_TIMEOUTS = ("finalize_timeout", "scoring_timeout")


def read_traces(file: Path, model: str | None, notes: list[str]) -> Iterator[Rollout]:
    """Every rollout in `file`. Lines that are not whole are left out, and `notes` says so."""
    whole = 0
    damaged = []
    for number, line in _lines(file):
        record = _record(line)
        if record is not None:
            whole += 1
            yield from _rollouts_in(record, f"{file}, line {number}", model)
        elif line.endswith(b"\n"):
            damaged.append(number)
        else:
            notes.append(
                f"The file is cut off in line {number}, which is left out: "
                "the run was interrupted, or is still going."
            )
    if damaged and not whole:
        raise GridplanError(
            f"{file}, line {damaged[0]}: this is not a rollout in JSON; "
            f"name a run's folder, {OTHER_INPUT}"
        )
    if not whole:
        raise GridplanError(
            f"{file} holds no finished rollout yet; let the run go on, or resume it"
        )
    if damaged:
        lines = counted(len(damaged), "damaged line")
        notes.append(f"Left out {lines}, the first at line {damaged[0]}.")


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
        f"{place}: this is not a rollout that verifiers saved; name a run's folder, {OTHER_INPUT}"
    )


def _episode(episode: Record, place: str, model: str | None) -> Iterator[Rollout]:
    if not episode["traces"]:
        row, data = task_in(episode["task"]["data"], place)
        key = str(episode.get("id", place))
        yield Rollout(key, place, row, data, failure=_failure(episode, episode))
    for index, trace in enumerate(episode["traces"]):
        row, data = task_in(trace["task"]["data"], place)
        nodes = trace.get("nodes", ())
        said = [node["message"] for node in nodes if node.get("sampled")]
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
            system_prompt=_system_prompt(nodes[0]["message"]) if nodes else None,
            tools=[str(tool["name"]) for tool in trace.get("tools") or ()],
        )


def _system_prompt(first: Record) -> str | None:
    return read_turn(first.get("content")).text if first.get("role") == "system" else None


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
    row, data = task_in(columns | result.get("info", {}), place)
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


def task_in(fields: Record, place: str) -> tuple[Record, SplitOrigin]:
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


def find_run(path: Path) -> Path:
    """The file of rollouts that `path` is, holds, or has one of beneath it."""
    path = Path(os.path.expanduser(path))
    if not real_path(path).exists():
        raise GridplanError(f"there is no run at {path}; name the folder that the evaluation wrote")
    if not path.is_dir():
        return path
    found = list(islice(_runs_under(path), MAX_NAMED + 1))
    if not found:
        raise GridplanError(
            f"{path} holds no {' or '.join(RUN_FILES)}; name the folder that `gridplan eval` or "
            "`vf-eval` wrote (verifiers 0.3's vf-eval saves only with --save-results)"
        )
    if len(found) > 1:
        names = list(map(run_name, found[:MAX_NAMED])) + ["..."] * len(found[MAX_NAMED:])
        raise GridplanError("\n  ".join([f"{path} holds several runs; name one of them:", *names]))
    return found[0]


def run_name(file: Path) -> str:
    return str(file.parent if file.name in RUN_FILES else file)


def _runs_under(top: Path) -> Iterator[Path]:
    for seen, (folder, folders, files) in enumerate(os.walk(top)):
        if seen == MAX_FOLDERS:
            raise GridplanError(f"{top} has over {MAX_FOLDERS:,} folders; name the run's own")
        own = [Path(folder, name) for name in RUN_FILES if name in files][:1]
        folders[:] = [] if own else sorted(name for name in folders if not name.startswith("."))
        yield from own or (Path(folder, name) for name in sorted(files) if name.endswith(".eval"))


def read_run(file: Path, notes: list[str]) -> Iterator[Rollout]:
    """The rollouts in the file, and then those that the run's list of tasks still lacks."""
    made, seen, model = Counter[tuple[str, str]](), set[int](), None
    settings = run_settings(file)
    # A classic run names its model beside the results, where v1 names it in every trace.
    named = _classic_settings(file).get("model")
    for rollout in read_traces(file, named and str(named), notes):
        if settings and hash(rollout.key) not in seen:
            seen.add(hash(rollout.key))
            made[rollout.data.subset, rollout.row["id"]] += 1
        model = rollout.model or model
        yield rollout
    with suppress(*_UNUSABLE):
        digests = dict(zip(_listed(settings["subset"]), _listed(settings["digest"]), strict=True))
        for task in listed_tasks(file.parent, settings):
            subset = task["subset"]
            data = SplitOrigin(settings["dataset"], subset, settings["split"], digests[subset])
            row = {name: str(task[name]) for name in ("id", "kind", "tier")}
            labelled = {**row, "difficulty": int(task["difficulty"])}
            for number in range(made[subset, row["id"]], task["rollouts"]):
                key = f"{PENDING} {subset} {row['id']} {number}"
                yield Rollout(key, str(file), labelled, data, (), Failure(PENDING), model)


def listed_tasks(folder: Path, settings: Record) -> Iterator[Record]:
    """Those that a run set out to try, each with its number of `rollouts`."""
    if (file := folder / TASKS_FILE).exists():
        for task in filter(None, (_record(line) for _, line in _lines(file))):
            yield {"rollouts": settings.get("rollouts", 1)} | task


def _listed(value: Any) -> list[Any]:
    """A run of one subset stores a value where a run of several has a list."""
    return value if isinstance(value, list) else [value]


def run_settings(file: Path) -> Record:
    """What `gridplan eval` recorded beside its traces; nothing for another run."""
    return _object_in(file.with_name("run.json")) if file.name in RUN_FILES else {}


def _classic_settings(file: Path) -> Record:
    return _object_in(file.with_name("metadata.json")) if file.name == "results.jsonl" else {}


def _object_in(file: Path) -> Record:
    with suppress(OSError):
        return _record(file.read_bytes()) or {}
    return {}


def planned_rollouts(file: Path, data: Sequence[SplitOrigin]) -> int:
    """How many rollouts the run set out to make, or 0 if that cannot be told."""
    try:
        if own := run_settings(file):
            return int(sum(_listed(own["tasks"])) * own["rollouts"])
        [split] = data
        if file.name != "traces.jsonl":
            settings = _classic_settings(file)
            return int(settings["num_examples"] * settings["rollouts_per_example"])
        settings = _object_in(file.parent / "configs/resolved/eval.json")
        select = settings.get("select") or {"limit": settings["num_tasks"]}
        if any(any(select.get(side, {}).values()) for side in ("include", "exclude")):
            return 0
        rows = split_size(split)
        offered = min(rows, settings["env"]["taskset"]["n_samples"] or rows) - select.get("skip", 0)
        return int(min(offered, select["limit"] or offered) * settings["num_rollouts"])
    except _UNUSABLE:
        return 0


def split_size(split: SplitOrigin) -> int:
    """0 unless the very same rows are on this machine: a report never goes to the Hub."""
    try:
        folder = None if split.dataset is None else Path(split.dataset)
        entry = open_dataset(folder).entry(split.subset, split.split)
    except _UNUSABLE:
        return 0
    return int(entry["rows"]) if entry["digest"] == split.digest else 0
