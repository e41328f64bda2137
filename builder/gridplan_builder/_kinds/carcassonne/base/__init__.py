"""`carcassonne-base-v1`: its maker and its samplers."""

from gridplan_builder._kinds.carcassonne.base.maker import MAKER as MAKER
