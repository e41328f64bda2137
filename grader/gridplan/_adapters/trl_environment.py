"""An episode as an environment for TRL's `GRPOTrainer`, which plays it by calling a tool."""

from typing import Any, cast

from gridplan._data.views import IMAGES
from gridplan._driver.episodes import Episode
from gridplan._grading.responses import submitted_turn

OVER = "The episode is over. Call no more tools."


# Each public method but `reset` becomes a tool, described by its docstring and its types.
class TRLEnvironment:
    """For `GRPOTrainer(environment_factory=TRLEnvironment, reward_funcs=TRLReward())`."""

    def reset(self, **row: Any) -> str:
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
