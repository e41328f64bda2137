"""The makers of the Carcassonne kinds, and the tiers of `carcassonne`."""
