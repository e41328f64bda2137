"""What samplers are made of: subsets, strata, levels, seeds and filters."""
