"""Turning users' files into a dataset."""

from gridplan_builder._importing.dataset import Import
from gridplan_builder._importing.results import Options

__all__ = ["Import", "Options"]
