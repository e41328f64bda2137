"""The taskset, Env and Harness of `verifiers.v1`."""
