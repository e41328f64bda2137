"""The Carcassonne kinds. Each has a module of one name here and in the builder."""

from gridplan._grading.registry import Kind, kinds_in

_MODULES = {
    "carcassonne-edges-v1": "edges",
    "carcassonne-base-v1": "base",
    "carcassonne-base-v2": "base_v2",
    "carcassonne-game-v1": "game",
}
KINDS = [
    *kinds_in(__name__, _MODULES),
    Kind(
        "carcassonne-game-v2",
        f"{__name__}.game:RULES",
        "gridplan_builder._kinds.carcassonne.game:MAKER_V2",
    ),
]
