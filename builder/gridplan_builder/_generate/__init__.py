"""From a recipe to rows: the subsets, the mix of their strata, and the workers."""
