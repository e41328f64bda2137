"""The makers of the Carcassonne kinds, and the tiers of `carcassonne`."""

from gridplan_builder._kinds.carcassonne.tiers import CARCASSONNE_TIERS

__all__ = ["CARCASSONNE_TIERS"]
