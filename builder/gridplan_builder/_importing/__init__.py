"""Turning users' files into a dataset."""
