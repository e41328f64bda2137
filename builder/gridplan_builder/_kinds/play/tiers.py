"""The tiers of `play`, each with the function that makes a level."""

from ..carcassonne.game import game_level
from ..fog.maker import fog_level

TIERS = {"fog": fog_level, "game": game_level}
