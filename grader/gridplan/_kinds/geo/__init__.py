"""The geospatial kinds. Each has a module of one name here and in the builder."""

from gridplan._grading.registry import kinds_in

_MODULES = {
    "grid-path-v1": "grid_path",
    "drone-v1": "drone",
    "tradeoff-v1": "tradeoff",
    "pareto-v1": "pareto",
    "great-circle-v1": "great_circle",
    "utm-v1": "utm",
    "waypoints-v1": "waypoints",
    "search-choice-v1": "search_choice",
    "heuristics-v1": "heuristics",
    "roadmap-v1": "roadmap",
    "logistics-v1": "logistics",
    "rescue-v1": "rescue",
    "rescue-v2": "rescue_v2",
    "tour-v1": "tour",
    "navigation-v1": "navigation",
}
KINDS = kinds_in(__name__, _MODULES)
