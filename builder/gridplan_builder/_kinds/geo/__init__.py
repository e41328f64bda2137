"""The makers of the geospatial kinds, and the tiers of `geo`."""

from gridplan_builder._kinds.geo.tiers import GEO_TIERS

__all__ = ["GEO_TIERS"]
