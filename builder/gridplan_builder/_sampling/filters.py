"""Filters: a sampler drops the tasks that one of these simple policies solves."""

from collections.abc import Mapping

from gridplan._grading.kinds import rules_of
from gridplan._grading.reply import Reply
from gridplan._grading.rules import P, Task
from gridplan_builder._tasks.maker import Policy, Solution


def defeats(kind: str, filters: Mapping[str, Policy[P]], problem: P, best: Solution) -> bool:
    """Whether the kind's own judge fails every filter's answer to the problem.

    A released sampler's filters decide which rows it gives, so they never change.
    """
    task, judge = Task(problem, best.optimum, best.answer, ""), rules_of(kind).judge
    answers = (policy(problem) for policy in filters.values())
    return not any(each and judge(task, Reply(each, False, each)).success for each in answers)
