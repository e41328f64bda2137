"""What both versions of the rescue share: its numbered stops, quick plans and a worked solution."""

from gridplan_builder._kinds.geo.victims.heuristics import (
    Order,
    Planner,
    best_insertion,
    greedy,
    improved,
    time_for_two_values,
    time_for_value,
)
from gridplan_builder._kinds.geo.victims.schedule import Schedule, State, most_urgent, nearest
from gridplan_builder._kinds.geo.victims.working import working

__all__ = [
    "Order",
    "Planner",
    "Schedule",
    "State",
    "best_insertion",
    "greedy",
    "improved",
    "most_urgent",
    "nearest",
    "time_for_two_values",
    "time_for_value",
    "working",
]
