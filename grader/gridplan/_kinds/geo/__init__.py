"""The rules of the geospatial kinds."""
