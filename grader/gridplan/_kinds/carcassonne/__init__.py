"""Carcassonne: tile placement by edges alone, and under the whole base game."""
