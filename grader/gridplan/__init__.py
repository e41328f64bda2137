"""Planning tasks with exact graders."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from gridplan._driver.episodes import start
from gridplan._errors import DatasetError, GridplanError, TaskError
from gridplan._extras import needs_extra
from gridplan._grading.grading import grade, score
from gridplan._grading.rules import Grade

__all__ = [
    "DatasetError",
    "Grade",
    "GridplanError",
    "TaskError",
    "grade",
    "load_environment",
    "load_tasks",
    "score",
    "start",
]
# verifiers finds its plugins in `__all__`. Without it, they would break `import *` and `help()`.
if find_spec("verifiers"):
    __all__ += ["GridplanEnv", "GridplanHarness", "GridplanTaskset"]

_LOADED_ON_USE = {
    "GridplanEnv": "_adapters.verifiers.v1.env",
    "GridplanHarness": "_adapters.verifiers.v1.harness",
    "GridplanTaskset": "_adapters.verifiers.v1.taskset",
    "load_environment": "_adapters.verifiers.loading",
    "load_tasks": "_data.tasks",
}

if TYPE_CHECKING:
    from gridplan._adapters.verifiers.loading import load_environment
    from gridplan._adapters.verifiers.v1.env import GridplanEnv
    from gridplan._adapters.verifiers.v1.harness import GridplanHarness
    from gridplan._adapters.verifiers.v1.taskset import GridplanTaskset
    from gridplan._data.tasks import load_tasks
else:

    def __getattr__(name: str) -> object:
        if name not in _LOADED_ON_USE:
            raise AttributeError(f"module 'gridplan' has no attribute {name!r}")
        module = _LOADED_ON_USE[name]
        try:
            if module.startswith("_adapters.verifiers.v1."):
                with needs_extra("verifiers", f"gridplan.{name}"):
                    import verifiers.v1  # noqa: F401
            globals()[name] = getattr(import_module(f"gridplan.{module}"), name)
        except (AttributeError, ModuleNotFoundError, TypeError) as error:
            # verifiers reads these errors as "no plugin", and falls back to its remote defaults.
            raise ImportError(
                f"gridplan.{name} did not load ({error}); it needs verifiers>=0.3.1,<0.5"
            ) from error
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
