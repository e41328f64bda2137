"""Planning tasks with exact graders."""

from gridplan._errors import DatasetError, GridplanError, TaskError
from gridplan._grading import grade, score
from gridplan._rules import Grade

__all__ = ["DatasetError", "Grade", "GridplanError", "TaskError", "grade", "score"]
