"""The Carcassonne engine, and the judge and rubric of a move."""

from gridplan._kinds.carcassonne.shared.features import Board, Change, Part, cloisters_of
from gridplan._kinds.carcassonne.shared.game import MEEPLES, Meeple, Position, majority
from gridplan._kinds.carcassonne.shared.layout import (
    ANY,
    ROTATIONS,
    STEPS,
    Layout,
    Placement,
    at,
    fitting,
    read_layout,
    turned,
)
from gridplan._kinds.carcassonne.shared.rubric import (
    judge_move,
    read_placement,
    refuse_optimum,
    values_of,
)
from gridplan._kinds.carcassonne.shared.tiles import (
    CITY,
    CLOISTER,
    COPIES,
    EDGES,
    FIELD,
    PORTS,
    ROAD,
    Segment,
    Tile,
    rotations_of,
    tile_of,
)

__all__ = [
    "ANY",
    "CITY",
    "CLOISTER",
    "COPIES",
    "EDGES",
    "FIELD",
    "MEEPLES",
    "PORTS",
    "ROAD",
    "ROTATIONS",
    "STEPS",
    "Board",
    "Change",
    "Layout",
    "Meeple",
    "Part",
    "Placement",
    "Position",
    "Segment",
    "Tile",
    "at",
    "cloisters_of",
    "fitting",
    "judge_move",
    "majority",
    "read_layout",
    "read_placement",
    "refuse_optimum",
    "rotations_of",
    "tile_of",
    "turned",
    "values_of",
]
