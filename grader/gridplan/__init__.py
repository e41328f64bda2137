"""Planning tasks with exact graders."""

from gridplan._errors import DatasetError, GridplanError, TaskError
from gridplan._grading import grade, score
from gridplan._rules import Grade
from gridplan._tasks import load_tasks

__all__ = ["DatasetError", "Grade", "GridplanError", "TaskError", "grade", "load_tasks", "score"]
