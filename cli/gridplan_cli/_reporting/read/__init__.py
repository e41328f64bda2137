"""Rollouts, from a run of verifiers or from a file of replies."""
