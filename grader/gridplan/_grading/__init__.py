"""Reading a reply and grading it, by the rules of whichever kind the row names."""

from gridplan._grading.answers import (
    Cell,
    Malformed,
    cell,
    claimed,
    field,
    fits_schema,
    integer,
    items,
    number,
    read_object,
)
from gridplan._grading.episodes import Episode
from gridplan._grading.grading import (
    GRADED_COLUMNS,
    REWARDS,
    Row,
    checked_reward,
    grade,
    read_task,
    reward_of,
    score,
    tagged,
)
from gridplan._grading.json_text import dumps, loads, whole
from gridplan._grading.kinds import KINDS, rules_of
from gridplan._grading.prose import Topic, coverage, explanation, mentions
from gridplan._grading.reply import Reply, read_reply
from gridplan._grading.responses import Said, said_in
from gridplan._grading.rules import Grade, Illegal, P, Rules, Task, Verdict

__all__ = [
    "GRADED_COLUMNS",
    "KINDS",
    "REWARDS",
    "Cell",
    "Episode",
    "Grade",
    "Illegal",
    "Malformed",
    "P",
    "Reply",
    "Row",
    "Rules",
    "Said",
    "Task",
    "Topic",
    "Verdict",
    "cell",
    "checked_reward",
    "claimed",
    "coverage",
    "dumps",
    "explanation",
    "field",
    "fits_schema",
    "grade",
    "integer",
    "items",
    "loads",
    "mentions",
    "number",
    "read_object",
    "read_reply",
    "read_task",
    "reward_of",
    "rules_of",
    "said_in",
    "score",
    "tagged",
    "whole",
]
