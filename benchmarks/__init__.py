"""gridplan beside its peers. Run `python -m benchmarks` in a clone."""
