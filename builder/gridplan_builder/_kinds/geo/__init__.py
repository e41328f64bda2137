"""The makers of the geospatial kinds, and the tiers of `geo`."""
