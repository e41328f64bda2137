"""A log of Inspect's, read by Inspect's own reader."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gridplan import GridplanError
from gridplan._extras import needs_extra
from gridplan._grading.outcomes import Failure
from gridplan._grading.tokens import Tokens
from ..wording import shortened
from .rollouts import Rollout
from .runs import OTHER_INPUT, task_in

SAMPLING = ("temperature", "top_p", "max_tokens", "reasoning_effort", "reasoning_tokens")


def is_inspect_log(file: Path) -> bool:
    if file.suffix.lower() != ".json":
        return file.suffix.lower() == ".eval"
    with file.open("rb") as stream:
        return b'"eval"' in stream.read(1000)


@contextmanager
def _naming_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except GridplanError:
        raise
    except Exception as error:  # Its reader raises whatever its zip or JSON library does.
        raise GridplanError(
            f"{file} is not a log that Inspect can read ({shortened(str(error), 200)}); "
            f"name a run's folder or a log, {OTHER_INPUT}"
        ) from None


class InspectLog:
    def __init__(self, file: Path) -> None:
        with needs_extra("inspect", "reading Inspect's logs"):
            from inspect_ai.log import read_eval_log

        self._file = file
        with _naming_damage(file):
            log = read_eval_log(str(file.absolute()), header_only=True)
        self._spec = spec = log.eval
        self.planned = len(spec.dataset.sample_ids or ()) * (spec.config.epochs or 1)
        sampling = log.plan.config.model_dump(include=set(SAMPLING), exclude_none=True)
        self.settings: dict[str, Any] = {
            "sampling": sampling,
            "thinking": bool(spec.task_args.get("thinking")),
        }

    def rollouts(self) -> Iterator[Rollout]:
        from inspect_ai.log import read_eval_log_samples

        path, sample = str(self._file.absolute()), None
        with _naming_damage(self._file):
            for sample in read_eval_log_samples(
                path, all_samples_required=False, resolve_attachments="core"
            ):
                yield self._rollout(sample)
        if sample is None:
            raise GridplanError(
                f"{self._file} holds no finished sample; run it with its samples logged"
            )

    def _rollout(self, sample: Any) -> Rollout:
        from gridplan._adapters.inspect import stored_rollout

        place = f"{self._file}, sample {sample.id}"
        asked = sample.input if isinstance(sample.input, str) else sample.input[-1].text
        fields = {**(self._spec.metadata or {}), **sample.metadata}
        row, data = task_in(fields | {"prompt": [{"role": "user", "content": asked}]}, place)
        if not sample.error:
            turns, failure = stored_rollout(sample)
        else:
            turns, failure = [], Failure("provider_error", sample.error.message)
        if not all(isinstance(turn.text, str) for turn in turns):
            raise GridplanError(f"{place}: a stored reply is not text; run that sample again")
        calls = [event for event in sample.events if event.event == "model"]
        # Turns that only call a tool are paid for too.
        usage = [each.output.usage for each in calls if each.output.usage]
        tokens = Tokens(
            sum(it.total_tokens - it.output_tokens for it in usage),
            sum(it.output_tokens for it in usage),
        )
        return Rollout(
            key=f"{sample.id} {sample.epoch}",
            place=place,
            row=row,
            data=data,
            turns=turns,
            failure=failure,
            model=self._spec.model,
            thinking=self.settings["thinking"],
            recorded_tokens=tokens if usage else None,
            system_prompt=next((it.text for it in sample.messages if it.role == "system"), None),
            tools=[tool.name for call in calls for tool in call.tools],
        )
