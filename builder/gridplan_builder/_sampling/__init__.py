"""What a kind's sampler is made of: strata, seeds, and the test of hardness."""
