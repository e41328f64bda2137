"""The tiers of `play`, each with the function that makes a level."""

from gridplan_builder._kinds.carcassonne.game import game_level
from gridplan_builder._kinds.fog.maker import fog_level

TIERS = {"fog": fog_level, "game": game_level}
