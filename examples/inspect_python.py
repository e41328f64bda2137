"""A solver for Inspect that gives the model a Python interpreter; see docs/evaluating.md."""

from inspect_ai.solver import chain, generate, solver, use_tools
from inspect_ai.tool import python


@solver
def with_python(seconds: int = 60):
    return chain(use_tools(python(timeout=seconds)), generate())
