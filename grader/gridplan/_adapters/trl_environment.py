"""An episode as an environment for TRL's `GRPOTrainer`, which plays it by calling a tool."""

from typing import Any

from gridplan._grading.episodes import Episode
from gridplan._grading.grading import tagged
from gridplan._grading.json_text import dumps

OVER = "The episode is over. Call no more tools."


# Each public method but `reset` becomes a tool, described by its docstring.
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
        # A model may send an object, whatever type the tool asks for.
        text = answer if isinstance(answer, str) else dumps(answer)
        return self.episode.step(tagged(text)) or OVER
