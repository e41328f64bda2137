"""`grid-path-v1`: its maker and its samplers."""

from gridplan_builder._kinds.geo.grid_path.maker import MAKER as MAKER
