"""`rescue-v2`: the rules of `rescue-v1`, with a schema that allows 100 victims instead of 12."""

from .rescue import parse, replay, scope
from .shared.rubric import geo_rules

KIND = "rescue-v2"

RULES = geo_rules(KIND, parse, replay, scope)
