"""The `gridplan` command."""

from gridplan_cli._main import main

__all__ = ["main"]
