"""The explanation beside an answer, and the topics that it mentions."""

from collections.abc import Sequence

Topic = tuple[str, ...]
"""Lower-case phrases, any one of which mentions the topic."""

# Reading only the end of a long reply keeps grading fast.
READ_CHARACTERS = 8000


def explanation(text: str) -> str:
    """What a rubric reads: the end of the reply, in lower case, without the tagged answer."""
    before, closed, after = text.rpartition("</answer>")
    if closed:
        text = before.rpartition("<answer>")[0] + "\n" + after
    return text[-READ_CHARACTERS:].lower()


def mentions(prose: str, topic: Topic) -> bool:
    return any(phrase in prose for phrase in topic)


def coverage(prose: str, topics: Sequence[Topic]) -> float:
    return sum(mentions(prose, topic) for topic in topics) / len(topics)
