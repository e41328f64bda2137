"""The task `gridplan/tasks` for Inspect, which loads this module through its entry point."""

from dataclasses import asdict
from typing import Any

from gridplan._extras import needs_extra

with needs_extra("inspect", "the Inspect task"):
    from inspect_ai import Task, task

from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import EvalSample, transcript
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageTool,
    ChatMessageUser,
    ContentImage,
    ContentText,
    ModelOutput,
)
from inspect_ai.scorer import Score, Scorer, Target, grouped, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolDef, ToolParams

from gridplan._data.selection import select
from gridplan._data.slices import Difficulty, Tiers
from gridplan._data.splits import DEV
from gridplan._data.views import TEXT, Message, sent_prompt
from gridplan._driver.episodes import NO_ANSWER, Episode, play_episode
from gridplan._driver.retries import with_retries
from gridplan._grading.grading import REWARDS, refuse_turns, reward_of, tools_of
from gridplan._grading.outcomes import GRADED_OUTCOMES, Failure, failure_of, outcome_of
from gridplan._grading.reply import read_reply
from gridplan._grading.responses import ModelTurn, ServerError, check_finish, read_turn
from gridplan._grading.tokens import Tokens
from .records import task_columns, view_record

ROLLOUT = "gridplan:rollout"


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
    selection = select(subset, split, dataset, n_samples, seed, tiers, difficulty)
    view = selection.source.view
    return Task(
        MemoryDataset([_sample(row, view) for row in selection.rows()], name=f"{subset}/{split}"),
        solver=play(thinking),
        scorer=replay(thinking),
        metadata=selection.origin() | view_record(view),
    )


def _sample(row: dict[str, Any], view: str) -> Sample:
    messages: list[Any] = list(map(_user_message, sent_prompt(row)))
    metadata = task_columns(row) | view_record(view)
    return Sample(messages, target=row["answer"], id=row["id"], metadata=metadata)


def _user_message(message: Message) -> ChatMessageUser:
    content = message["content"]
    if isinstance(content, list):
        *pictures, text = content
        images = [ContentImage(image=each["image_url"]["url"]) for each in pictures]
        content = [*images, ContentText(text=text["text"])]
    return ChatMessageUser(content=content)


def _tool(definition: dict[str, Any]) -> Any:
    """Inspect only offers it. The episode answers its calls."""

    async def never_run() -> None: ...

    function = definition["function"]
    parameters = ToolParams(**function["parameters"])
    return ToolDef(never_run, function["name"], function["description"], parameters).as_tool()


def _row(state: TaskState) -> dict[str, Any]:
    prompt = [{"role": "user", "content": state.input_text}]
    return {**state.metadata, "id": state.sample_id, "prompt": prompt}


def _message_turn(message: ChatMessage) -> ModelTurn:
    """Inspect has already taken out the thinking that it recognises."""
    turn = read_turn(message.model_dump(include={"role", "content", "tool_calls"}))
    for call, own in zip(turn.tool_calls, getattr(message, "tool_calls", None) or (), strict=True):
        # Inspect keeps broken arguments only inside its error.
        call["arguments"] = own.parse_error or call["arguments"]
    if any(getattr(part, "refusal", None) for part in message.content_list):
        turn.finish_reason = "refusal"
    return turn


def _output_turn(output: ModelOutput) -> ModelTurn | Failure:
    """On overflow, Inspect gives the server's error as the reply, with no output tokens."""
    if not output.choices:
        return Failure("provider_error", output.error or "the server's answer holds no reply")
    usage = output.usage
    if output.stop_reason == "model_length" and not (usage and usage.output_tokens):
        return Failure("overflow", output.completion)
    turn = _message_turn(output.message)
    stated = _server_finish_reason() if output.stop_reason == "unknown" else output.stop_reason
    turn.finish_reason = turn.finish_reason or stated
    if usage:
        cached = (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
        turn.tokens = Tokens(usage.input_tokens + cached, usage.output_tokens)
    return turn


def _server_finish_reason() -> str:
    """Inspect keeps a reason that it does not know only in its record of the call."""
    calls = (event.call for event in reversed(transcript().events) if event.event == "model")
    call = next(calls, None)
    return read_turn(call.response).finish_reason if call else ""


async def _generate(state: TaskState, generate: Generate, runs_tools: bool) -> ModelTurn | Failure:
    """Inspect retries HTTP errors itself, but not a reply whose finish reason names an error."""
    chat_length = len(state.messages)

    async def call(_: int) -> ModelTurn | Failure:
        del state.messages[chat_length:]
        await generate(state, tool_calls="loop" if runs_tools else "none")
        turn = _output_turn(state.output)
        return turn if isinstance(turn, Failure) else check_finish(turn)

    try:
        return await with_retries(call)
    except ServerError as error:
        return Failure("provider_error", str(error))
    except RuntimeError as error:
        # Inspect knows few wordings of an overflow or a filter, and would end the run.
        words = getattr(error, "provider_message", None) or ""
        failure = failure_of(getattr(error, "status_code", None), words)
        if failure.outcome not in GRADED_OUTCOMES:
            raise
        return failure


@solver
def play(thinking: bool = False) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        async def ask(new: list[Message]) -> ModelTurn | Failure:
            # The state already holds the prompt, and the model's last turn as it was sampled.
            first, *observations = new
            if "tool_calls" in first:
                # The message keeps its reasoning, which some providers want back.
                calls = [each for each in state.messages[-1].tool_calls if each.function]
                state.messages[-1].tool_calls = calls
                for call, sent, reply in zip(calls, first["tool_calls"], observations, strict=True):
                    call.id, call.function = sent["id"], sent["function"]["name"]
                    answered = {"tool_call_id": call.id, "function": call.function}
                    state.messages.append(ChatMessageTool(content=reply["content"], **answered))
            elif first["role"] == "assistant":
                if first["content"] == NO_ANSWER:
                    state.messages[-1] = ChatMessageAssistant(content=NO_ANSWER)
                state.messages.extend(map(_user_message, observations))
            return await _generate(state, generate, bool(state.tools) and not episode.tools)

        episode = Episode(_row(state), state.metadata.get("view", TEXT), thinking=thinking)
        if episode.tools:
            state.tools = list(map(_tool, episode.tools))
        turns, failure = await play_episode(episode, ask)
        state.store.set(ROLLOUT, {"turns": list(map(asdict, turns)), "failure": failure})
        return state

    return solve


def stored_rollout(state: TaskState | EvalSample) -> tuple[list[ModelTurn], Failure | None]:
    """As `play` stored it. Another solver leaves only its messages and its last output."""
    if stored := state.store.get(ROLLOUT):
        turns = [ModelTurn(**it | {"tokens": Tokens(*it["tokens"])}) for it in stored["turns"]]
        return turns, stored["failure"] and Failure(*stored["failure"])
    if tools_of(state.metadata):
        refuse_turns(state.metadata, "this solver", "leave --solver out")
    earlier = [_message_turn(it) for it in state.messages if it.role == "assistant"][:-1]
    last = _output_turn(state.output)
    return (earlier, last) if isinstance(last, Failure) else ([*earlier, last], None)


@scorer(
    metrics={
        "success": [mean(), stderr(), grouped(mean(), "tier", all=False)],
        "quality": [mean(), stderr()],
        "rubric": [mean(), stderr()],
    }
)
def replay(thinking: bool = False) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        turns, failure = stored_rollout(state)
        outcome, result, cause = outcome_of(_row(state), turns, failure, thinking=thinking)
        if result is None:
            return Score.unscored(explanation=f"no reply: {cause}")
        return Score(
            value={name: reward_of(result, name) for name in REWARDS},
            answer=read_reply(turns[-1:], thinking).submission,
            explanation=result.detail,
            metadata={"outcome": outcome, "verdict": result.verdict, **result.metrics},
        )

    return score
