"""What the Carcassonne makers share: moves, sentences, symmetry and pictures."""

from gridplan_builder._kinds.carcassonne.shared.board_picture import Shown, board_scene, shown_reply
from gridplan_builder._kinds.carcassonne.shared.canonical import (
    Frame,
    least_image,
    moved_edges,
    moved_ports,
)
from gridplan_builder._kinds.carcassonne.shared.moves import (
    ESSAY,
    Policy,
    anywhere,
    chance,
    favourites,
    neighbours,
    spellings,
    split_baselines,
    submission,
)
from gridplan_builder._kinds.carcassonne.shared.text import EXPLAIN, PICTURE, PLACING, board_text
from gridplan_builder._kinds.carcassonne.shared.tile_picture import Face, edges_face, tile_face

__all__ = [
    "ESSAY",
    "EXPLAIN",
    "PICTURE",
    "PLACING",
    "Face",
    "Frame",
    "Policy",
    "Shown",
    "anywhere",
    "board_scene",
    "board_text",
    "chance",
    "edges_face",
    "favourites",
    "least_image",
    "moved_edges",
    "moved_ports",
    "neighbours",
    "shown_reply",
    "spellings",
    "split_baselines",
    "submission",
    "tile_face",
]
