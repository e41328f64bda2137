"""`fog-route-v1`: its maker, and the sampler of the tier `fog`."""
