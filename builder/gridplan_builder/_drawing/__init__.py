"""Scenes, and their rendering as SVG, as pixels or for a terminal. Nothing here knows a kind."""
