"""The Carcassonne kinds. Each has a module of one name here and in the builder."""

from gridplan._grading.registry import Kind

_MODULES = {
    "carcassonne-edges-v1": "edges",
    "carcassonne-base-v1": "base",
    "carcassonne-base-v2": "base_v2",
    "carcassonne-game-v1": "game",
}
KINDS = [
    Kind(name, f"{__name__}.{module}:RULES", f"gridplan_builder._kinds.carcassonne.{module}:MAKER")
    for name, module in _MODULES.items()
]
