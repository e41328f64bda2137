"""`route-v1`: its maker, and the samplers of `route` and `route-large`."""

from gridplan_builder._kinds.route.maker import MAKER as MAKER
