"""`carcassonne-game-v1`: a whole game against a fixed opponent, who is part of the rules."""

from gridplan._kinds.carcassonne.game.rules import RULES as RULES
