"""The task `gridplan/tasks` for Inspect, which loads this module through its entry point."""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, grouped, mean, scorer, stderr
from inspect_ai.solver import TaskState, generate

from gridplan._adapters.records import task_columns
from gridplan._data import DEV, Difficulty, Tiers, select
from gridplan._grading import REWARDS, grade, read_reply, reward_of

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
    return Task(samples, solver=generate(), scorer=replay(thinking), metadata=selection.origin())


def _sample(row: dict[str, Any]) -> Sample:
    messages: list[Any] = [ChatMessageUser(content=each["content"]) for each in row["prompt"]]
    return Sample(messages, target=row["answer"], id=row["id"], metadata=task_columns(row))


@scorer(
    metrics={
        "success": [mean(), stderr(), grouped(mean(), "tier", all=False)],
        "quality": [mean(), stderr()],
        "rubric": [mean(), stderr()],
    }
)
def replay(thinking: bool = False) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        if not state.output.choices or state.output.stop_reason in NO_REPLY:
            return Score.unscored(explanation=f"no reply: {state.output.completion}")
        # Inspect has already taken out the thinking that it recognises.
        reply = state.output.message.model_dump(include={"role", "content"})
        row = {**state.metadata, "id": state.sample_id}
        result = grade(row, reply, thinking=thinking)
        return Score(
            value={name: reward_of(result, name) for name in REWARDS},
            answer=read_reply(reply, thinking).submission,
            explanation=result.detail,
            metadata={"verdict": result.verdict, **result.metrics},
        )

    return score
