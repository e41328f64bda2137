"""`carcassonne-base-v1`: its maker and its samplers."""

from .maker import MAKER as MAKER
