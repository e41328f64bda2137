"""The verifiers environment. verifiers is slow to import, and loads only on use."""

from gridplan._adapters.verifiers.loading import load_environment

__all__ = ["load_environment"]
