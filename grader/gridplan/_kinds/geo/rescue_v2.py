"""`rescue-v2`: the rules of `rescue-v1`, with a schema that allows 100 victims instead of 12."""

from gridplan._kinds.geo.rescue import parse, replay, scope
from gridplan._kinds.geo.shared.judge import geo_rules

KIND = "rescue-v2"

RULES = geo_rules(KIND, parse, replay, scope)
