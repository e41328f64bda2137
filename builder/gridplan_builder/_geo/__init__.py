"""Solvers, prompts and samplers of the geospatial kinds."""
