"""`carcassonne-game-v1`: its maker, and the sampler of the tier `game`."""

from gridplan_builder._kinds.carcassonne.game.levels import game_level
from gridplan_builder._kinds.carcassonne.game.maker import MAKER

__all__ = ["MAKER", "game_level"]
