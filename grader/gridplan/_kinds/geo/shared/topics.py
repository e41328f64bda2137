"""What the rubric looks for in the explanation of a route across a raster."""

from gridplan._grading.prose import Topic

# A bare "a*" would match the end of any bold word in Markdown, such as **area**.
WEIGHTED_SEARCH: Topic = (
    "dijkstra", " a*", "a* ", "*a*", "(a*", "a\\*", "a-star", "uniform-cost", "uniform cost",
    "bellman",
)  # fmt: skip
UNWEIGHTED_SEARCH: Topic = (*WEIGHTED_SEARCH, "bfs", "breadth-first", "breadth first", "flood")
LABEL_SEARCH: Topic = (
    "label-setting", "label setting", "label-correcting", "label correcting", "dynamic programming",
    "multi-objective dijkstra", "bi-objective", "bicriteria", "namoa", "constrained shortest path",
    "branch and bound",
)  # fmt: skip

RASTER: Topic = ("grid", "raster")
NEIGHBOURHOOD: Topic = ("neighbo", "adjacen", "connect")
OBSTACLES: Topic = ("wall", "obstacle", "barrier")
DIAGONALS: Topic = ("diagonal", "octile", "corner")
LAND_COVER: Topic = ("terrain", "land cover", "land-cover", "cost surface", "friction")
HEIGHT: Topic = ("elevation", "height", "relief", "ground")
SLOPE: Topic = ("slope", "gradient", "steep", "ascent", "descent", "uphill", "downhill")
