"""Planning tasks with exact graders."""

from importlib import import_module
from typing import TYPE_CHECKING

from gridplan._environment import load_environment
from gridplan._errors import DatasetError, GridplanError, TaskError
from gridplan._grading import grade, score
from gridplan._rules import Grade
from gridplan._tasks import load_tasks

# verifiers finds its plugins by reading every name here.
__all__ = [
    "DatasetError",
    "Grade",
    "GridplanEnv",
    "GridplanError",
    "GridplanHarness",
    "GridplanTaskset",
    "TaskError",
    "grade",
    "load_environment",
    "load_tasks",
    "score",
]

_PLUGINS = {"GridplanEnv": "env", "GridplanHarness": "harness", "GridplanTaskset": "taskset"}

if TYPE_CHECKING:
    from gridplan._environment.env import GridplanEnv
    from gridplan._environment.harness import GridplanHarness
    from gridplan._environment.taskset import GridplanTaskset
else:

    def __getattr__(name: str) -> type:
        if name not in _PLUGINS:
            raise AttributeError(f"module 'gridplan' has no attribute {name!r}")
        try:
            plugin = getattr(import_module(f"gridplan._environment.{_PLUGINS[name]}"), name)
        except (AttributeError, ModuleNotFoundError, TypeError) as error:
            # verifiers takes these three for "no plugin here", and turns to its remote defaults.
            raise ImportError(
                f"gridplan.{name} needs verifiers>=0.3.1,<0.5, and did not load: {error}"
            ) from error
        globals()[name] = plugin
        return plugin
