"""The samplers of the `geo` subset, a module for each tier."""
