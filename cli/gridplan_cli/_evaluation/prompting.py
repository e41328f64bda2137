"""What comes before a task's own prompt: a system prompt, and solved examples."""

from pathlib import Path

from gridplan import GridplanError
from gridplan._data.splits import TRAIN
from gridplan._data.views import Message, sent_prompt
from gridplan._grading.grading import Row, has_turns, tagged
from gridplan_builder._files.text import open_text
from gridplan_builder._tasks.baselines import first_rows
from gridplan_cli._viewing import Viewed

MAX_SYSTEM_BYTES = 2**20
CANDIDATES = 4096


def read_system_prompt(path: Path) -> str:
    with open_text(path, MAX_SYSTEM_BYTES) as stream:
        text = stream.read().replace("\r\n", "\n").strip()
    if not text:
        raise GridplanError(f"{path} is empty; write the system prompt in it")
    return text


class PromptPrefix:
    def __init__(self, viewed: Viewed, system_prompt: str | None, shots: int) -> None:
        selection = viewed.selection
        self._viewed = viewed
        self._examples: dict[str, list[Message]] = {}
        self._system = [{"role": "system", "content": system_prompt}] if system_prompt else []
        self._shots = shots
        self._train: list[Row] = []
        self.digest: str | None = None
        self._nearest: dict[tuple[str, str, int], list[Row]] = {}
        source, subset = selection.source, selection.subset
        if shots and TRAIN in source.manifest["subsets"][subset]:
            self._train = list(filter(viewed.has, first_rows(source, subset, TRAIN, CANDIDATES)))
            self.digest = source.entry(subset, TRAIN)["digest"]
        if any(has_turns(row["kind"]) for row in self._train):
            raise GridplanError(
                f"--few-shot takes single turns, and {subset} has tasks of several; "
                "leave it out, or put an example in --system-prompt"
            )
        # A task is never its own example.
        available = len(self._train) - (selection.split == TRAIN)
        if shots and shots > available:
            raise GridplanError(
                f"--few-shot takes its examples from {subset}/train, which offers {available}; "
                "ask for fewer, or build a train split"
            )

    def messages(self, row: Row) -> list[Message]:
        """The examples are the first of the task's kind and tier at the nearest difficulty."""
        kind, tier, level = key = row["kind"], row["tier"], row["difficulty"]
        if key not in self._nearest:
            self._nearest[key] = sorted(
                self._train,
                key=lambda it: (
                    it["kind"] != kind,
                    it["tier"] != tier,
                    abs(it["difficulty"] - level),
                ),
            )[: self._shots + 1]
        messages = list(self._system)
        for example in [it for it in self._nearest[key] if it["id"] != row["id"]][: self._shots]:
            if example["id"] not in self._examples:
                answer = {"role": "assistant", "content": tagged(example["answer"])}
                self._examples[example["id"]] = [*sent_prompt(self._viewed.shown(example)), answer]
            messages += self._examples[example["id"]]
        return messages
