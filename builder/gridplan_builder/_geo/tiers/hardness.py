"""The test of hardness for a kind of any shape: its own grader marks its own shortcuts."""

from typing import Any

from gridplan._kinds import rules_of
from gridplan._reply import Reply
from gridplan._rules import Task
from gridplan_builder._makers import Solution, maker_of


def no_shortcut_solves(kind: str, problem: Any, best: Solution) -> bool:
    task, judge = Task(problem, best.optimum, best.answer, ""), rules_of(kind).judge
    lazy = (policy(problem) for policy in maker_of(kind).shortcuts.values())
    return not any(each and judge(task, Reply(each, False, each)).success for each in lazy)
