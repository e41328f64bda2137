"""The solver, prompt and samplers of `route-v1`."""
