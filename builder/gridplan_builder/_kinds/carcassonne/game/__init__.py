"""`carcassonne-game-v1`: its maker, and the sampler of the tier `game`."""

from gridplan_builder._kinds.carcassonne.game.maker import MAKER as MAKER
