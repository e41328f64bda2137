"""Grading rollouts, and the figures of a report as its JSON object."""
