"""What the geospatial rules share: grids, terrain, networks, the sphere, the judge and rubric."""
