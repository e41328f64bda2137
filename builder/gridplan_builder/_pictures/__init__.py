"""Drawings of tasks, for terminals, SVG files and notebooks."""
