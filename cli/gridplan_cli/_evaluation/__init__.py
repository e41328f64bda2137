"""Running a model or a baseline through verifiers' own runner."""

from gridplan_cli._evaluation.endpoint import user_endpoint
from gridplan_cli._evaluation.evaluating import evaluate
from gridplan_cli._evaluation.folder import saved_settings
from gridplan_cli._evaluation.plan import Plan, pinned_dataset

__all__ = ["Plan", "evaluate", "pinned_dataset", "saved_settings", "user_endpoint"]
