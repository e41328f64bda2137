"""Running a model or a baseline on tasks, and writing the run as verifiers would."""

from gridplan_cli._evaluation.endpoint import user_endpoint
from gridplan_cli._evaluation.evaluating import evaluate
from gridplan_cli._evaluation.folder import saved_settings
from gridplan_cli._evaluation.plan import Plan, pinned_dataset
from gridplan_cli._evaluation.prompting import read_system_prompt

__all__ = [
    "Plan",
    "evaluate",
    "pinned_dataset",
    "read_system_prompt",
    "saved_settings",
    "user_endpoint",
]
