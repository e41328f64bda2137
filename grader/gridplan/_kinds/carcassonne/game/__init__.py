"""`carcassonne-game-v1`: a whole game against a fixed opponent, who is part of the rules."""

from gridplan._kinds.carcassonne.game.match import Match
from gridplan._kinds.carcassonne.game.players import (
    OPPONENTS,
    Choice,
    Player,
    legal_moves,
    searching,
)
from gridplan._kinds.carcassonne.game.rules import KIND, MAX_FAULTS, RULES, Contest, Setup, parse

__all__ = [
    "KIND",
    "MAX_FAULTS",
    "OPPONENTS",
    "RULES",
    "Choice",
    "Contest",
    "Match",
    "Player",
    "Setup",
    "legal_moves",
    "parse",
    "searching",
]
