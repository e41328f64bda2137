"""The task `gridplan/tasks` for Inspect, which loads this module through its entry point."""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessage, ChatMessageUser, ContentImage, ContentText, ModelOutput
from inspect_ai.scorer import Score, Scorer, Target, grouped, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from gridplan._adapters.records import task_columns, view_record
from gridplan._data import DEV, IMAGES, Difficulty, Tiers, image_url, select
from gridplan._grading import (
    REWARDS,
    Episode,
    grade,
    has_turns,
    overflowed,
    read_reply,
    reward_of,
    tells_of_overflow,
)

# With these Inspect puts the server's complaint where the reply would be.
NO_REPLY = ("model_length", "content_filter")


@task
def tasks(
    subset: str = "route",
    split: str = DEV,
    dataset: str | None = None,
    n_samples: int | None = None,
    seed: int = 42,
    tiers: Tiers = None,
    difficulty: Difficulty | str = None,
    thinking: bool = False,
) -> Task:
    """Planning tasks with exact graders, chosen as in `gridplan.load_tasks`."""
    if isinstance(difficulty, str):  # From the command line, as in -T difficulty=1-5.
        low, _, high = difficulty.partition("-")
        difficulty = int(low), int(high or low)
    selection = select(subset, split, dataset, n_samples, seed, "success", tiers, difficulty)
    samples = MemoryDataset(list(map(_sample, selection.rows())), name=f"{subset}/{split}")
    return Task(
        samples,
        solver=play(thinking),
        scorer=replay(thinking),
        metadata=selection.origin() | view_record(selection.source.view),
    )


def _sample(row: dict[str, Any]) -> Sample:
    messages: list[Any] = [ChatMessageUser(content=each["content"]) for each in row["prompt"]]
    if pictures := [ContentImage(image=image_url(each)) for each in row.get(IMAGES, ())]:
        messages[-1].content = [*pictures, ContentText(text=messages[-1].content)]
    return Sample(messages, target=row["answer"], id=row["id"], metadata=task_columns(row))


def _row(state: TaskState) -> dict[str, Any]:
    return {**state.metadata, "id": state.sample_id}


def _has_reply(state: TaskState) -> bool:
    return bool(state.output.choices) and state.output.stop_reason not in NO_REPLY


def _plain(message: ChatMessage) -> dict[str, Any]:
    """Inspect has already taken out the thinking that it recognises."""
    return dict(message.model_dump(include={"role", "content"}))


async def _turn(state: TaskState, generate: Generate) -> TaskState:
    """Inspect knows only OpenAI's own code for an overflow, and would end the run on another."""
    try:
        return await generate(state)
    except RuntimeError as error:
        said = getattr(error, "provider_message", None) or ""
        if not tells_of_overflow(getattr(error, "status_code", None), said):
            raise
        state.output = ModelOutput.from_content(str(state.model), said, "model_length")
        state.messages.append(state.output.message)
        return state


@solver
def play(thinking: bool = False) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        episode = Episode(_row(state), thinking=thinking)
        while _has_reply(state := await _turn(state, generate)) and (
            seen := episode.step(_plain(state.output.message))
        ):
            state.messages.append(ChatMessageUser(content=seen))
        return state

    return solve


@scorer(
    metrics={
        "success": [mean(), stderr(), grouped(mean(), "tier", all=False)],
        "quality": [mean(), stderr()],
        "rubric": [mean(), stderr()],
    }
)
def replay(thinking: bool = False) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        row, said = _row(state), [_plain(it) for it in state.messages if it.role == "assistant"]
        if _has_reply(state):
            reply = _plain(state.output.message)
            result = grade(row, said if has_turns(row["kind"]) else reply, thinking=thinking)
        elif has_turns(row["kind"]) and said[1:] and state.output.stop_reason == "model_length":
            reply, result = said[-2], overflowed(grade(row, said[:-1], thinking=thinking))
        else:
            return Score.unscored(explanation=f"no reply: {state.output.completion}")
        return Score(
            value={name: reward_of(result, name) for name in REWARDS},
            answer=read_reply(reply, thinking).submission,
            explanation=result.detail,
            metadata={"verdict": result.verdict, **result.metrics},
        )

    return score
