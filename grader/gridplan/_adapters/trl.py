"""gridplan's rewards and episodes as TRL calls them. TRL itself is not imported."""

import json
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter, Signature
from types import GenericAlias
from typing import Any, cast

from gridplan._data.views import IMAGES
from gridplan._driver.episodes import Episode, replay_episode
from gridplan._errors import TaskError
from gridplan._grading import grading
from gridplan._grading.grading import TOOLS, Row
from gridplan._grading.registry import KINDS, rules_of
from gridplan._grading.responses import read_turns, submitted_turn
from gridplan._grading.tools import Tool, ToolSession
from .records import CARRIED_COLUMNS
from .thinking import ThinkingWatch

OVER = "The episode is over. Call no more tools."
_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "object": dict}


# Each public method but `reset` becomes a tool, described by its docstring and its types.
class TRLEnvironment:
    """For `GRPOTrainer(environment_factory=TRLEnvironment, reward_funcs=TRLReward())`."""

    def reset(self, **row: Any) -> str:
        if grading.tools_of(row):
            grading.refuse_turns(row, "TRLEnvironment", f"pass {_factory_for(row)} in its place")
        self.episode = Episode(row)
        return "\n\nGive each answer by calling the tool `submit`, in place of writing the tags."

    def submit(self, answer: str) -> str:
        """Gives one turn's answer, and tells what happens next.

        Args:
            answer: What would stand between the answer tags.
        """
        text = self.episode.step(submitted_turn(answer))
        if text is None:
            return OVER
        images = self.episode.transcript[-1].get(IMAGES, ())
        parts = [{"type": "image", "image": image} for image in images]
        # TRL also takes a list of content parts. A wider return type would show in every prompt.
        return cast(str, [*parts, {"type": "text", "text": text}]) if parts else text


class _ToolEnvironment:
    _kind: str
    _session: ToolSession

    def reset(self, **row: Any) -> None:
        tools = grading.tools_of(row)
        if not tools or row.get("kind") != self._kind:
            raise TaskError(
                f"trl_tools({self._kind!r}) got a row of {row.get('kind')}"
                f"{'' if tools else ' without tools'}; give it that kind's rows in the view {TOOLS}"
            )
        self._session = ToolSession(tools, grading.read_task(row).problem)


def trl_tools(kind: str) -> type:
    """The `environment_factory` for one kind's rows in the view `tools`."""
    if not (tools := rules_of(kind).tools):
        raise TaskError(f"{kind} has no tools; train on it in another view")
    methods = {tool.name: _method(tool) for tool in tools.functions}
    return type("TRLTools", (_ToolEnvironment,), {"_kind": kind, **methods})


def _method(tool: Tool) -> Callable[..., str]:
    """TRL reads a tool's definition from a method's signature and docstring."""

    def method(self: _ToolEnvironment, /, **arguments: object) -> str:
        return self._session.call(tool.name, json.dumps(arguments))

    types = {name: _type_of(schema) for name, schema in tool.parameters.items()}
    named = [Parameter(name, Parameter.KEYWORD_ONLY, annotation=types[name]) for name in types]
    lines = (f"    {name}: {schema['description']}" for name, schema in tool.parameters.items())
    method.__name__ = tool.name
    method.__doc__ = "\n".join([tool.description, "", "Args:", *lines])
    method.__annotations__ = types
    vars(method)["__signature__"] = Signature(
        [Parameter("self", Parameter.POSITIONAL_ONLY), *named]
    )
    return method


def _type_of(schema: Mapping[str, Any]) -> object:
    if schema["type"] == "array":
        return GenericAlias(list, _type_of(schema["items"])) if "items" in schema else list
    return _TYPES[schema["type"]]


def _factory_for(row: Row) -> str:
    factory = f"trl_tools({row['kind']!r})" if grading.tools_of(row) else "TRLEnvironment"
    return f"environment_factory={factory}"


class TRLReward:
    """A reward function for TRL's `GRPOTrainer`: `reward_funcs=TRLReward("quality")`."""

    def __init__(self, reward: str = "success", *, thinking: bool | None = None) -> None:
        """`thinking` says whether the chat template opens the thinking.

        Left out, it becomes true with the first batch in which a completion closes thinking that
        it did not open.
        """
        self.reward = grading.checked_reward(reward)
        self._watch = ThinkingWatch(thinking)
        # TRL logs each reward function under its name.
        self.__name__ = f"gridplan_{reward}"

    @property
    def thinking(self) -> bool:
        return self._watch.opened

    def __call__(self, completions: Sequence[object], **columns: Any) -> list[float | None]:
        """`None`, which TRL leaves out, for the rows of another dataset in a mixed batch."""
        if not columns.get("environments"):
            self._watch.observe(completions)
        return self._rewards(self.reward, completions, columns)

    def _rewards(
        self, reward: str, completions: Sequence[object], columns: Mapping[str, Any]
    ) -> list[float | None]:
        if missing := [name for name in grading.GRADED_COLUMNS if name not in columns]:
            raise TaskError(
                f"the trainer did not pass {', '.join(missing)}; keep the columns that "
                "load_tasks gives, and leave remove_unused_columns off"
            )
        names = [name for name in (*CARRIED_COLUMNS, TOOLS) if name in columns]
        rows = (
            dict(zip(names, values, strict=True))
            for values in zip(*(columns[name] for name in names), strict=True)
        )
        played = columns.get("environments") or [None] * len(completions)
        return [
            self._reward(reward, row, completion, environment) if _is_ours(row) else None
            for row, completion, environment in zip(rows, completions, played, strict=True)
        ]

    def _reward(self, reward: str, row: Row, completion: object, environment: object) -> float:
        if isinstance(environment, TRLEnvironment):
            return grading.reward_of(environment.episode.grade(), reward)
        if isinstance(environment, _ToolEnvironment):
            # TRL itself answers calls of unknown tools, and goes on however far past the limit.
            episode = replay_episode(row, read_turns(completion), thinking=self.thinking)
            return grading.reward_of(episode.grade(), reward)
        grading.refuse_turns(row, "TRL", f"pass {_factory_for(row)} too")
        return grading.score(row, completion, reward, thinking=self.thinking)


def _is_ours(row: Row) -> bool:
    """Another dataset may have a `kind` too. A damaged row of ours must still raise."""
    return str(row["kind"]) in KINDS or bool(row["spec"] and row["optimum"])
