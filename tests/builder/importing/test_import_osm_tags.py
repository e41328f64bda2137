"""What OpenStreetMap's ways, restrictions and places become in a town."""

import math

import pytest

from gridplan_builder._importing.osm import tags as osm_tags
from gridplan_builder._kinds.streets.errands.categories import CATEGORIES
from gridplan_builder._kinds.streets.routing import Router
from tests.support.osm import DEGREES_A_BLOCK, Map, Whole

MIDDLE, NORTH, EAST, SOUTH, WEST = 33, 34, 43, 32, 23


@pytest.fixture
def whole(tmp_path):
    def read(town, **options):
        (path := tmp_path / "whole.osm").write_text(town.xml(**options), encoding="utf-8")
        return Whole(path)

    return read


# Streets


@pytest.mark.parametrize(
    ("tags", "eastwards", "westwards"),
    [
        ({}, 10, 10),
        ({"oneway": "yes"}, 10, None),
        ({"oneway": "-1"}, None, 10),
        ({"junction": "roundabout"}, 10, None),
        ({"highway": "motorway"}, 10, None),
        ({"highway": "motorway_link", "oneway": "no"}, 10, 10),
        ({"oneway": "yes", "oneway:bicycle": "no"}, 10, None),
        ({"oneway:motor_vehicle": "yes"}, 10, None),
        ({"motor_vehicle:forward": "no"}, None, 10),
        ({"access": "no", "motorcar": "yes"}, 10, 10),
        ({"maxspeed": "14 mph"}, 20, 20),
        ({"maxspeed:backward": "15"}, 10, 30),
        *(({"maxspeed": each}, 15, 15) for each in ("", "none", "FI:urban", "0", "nan", "-5")),
    ],
    ids=str,
)
def test_tags_give_a_streets_directions_and_times(whole, tags, eastwards, westwards):
    seconds = whole(Map().way(2333, **tags)).seconds
    assert (seconds.get((WEST, MIDDLE)), seconds.get((MIDDLE, WEST))) == (eastwards, westwards)


@pytest.mark.parametrize(
    ("tags", "reason"),
    [
        ({"highway": "footway"}, "not streets"),
        ({"highway": "service"}, "not streets"),
        ({"area": "yes"}, "not streets"),
        ({"access": "private"}, "closed to cars"),
        ({"access": "yes", "motor_vehicle": "destination"}, "closed to cars"),
        ({"oneway": "reversible"}, "with a direction that changes"),
    ],
    ids=str,
)
def test_a_way_that_is_not_for_cars_is_counted(whole, tags, reason):
    town = whole(Map().way(2333, **tags))
    assert not {(WEST, MIDDLE), (MIDDLE, WEST)} & town.seconds.keys()
    assert [(each.startswith(reason), count) for each, count in town.left_out.items()] == [(1, 1)]


@pytest.mark.parametrize(
    ("tags", "reason"),
    [
        (None, "a missing node"),
        ({"barrier": "bollard"}, "a barrier"),
        ({"barrier": "gate", "access": "private"}, "a barrier"),
        ({"barrier": "gate", "locked": "yes"}, "a barrier"),
        ({"barrier": "toll_booth"}, None),
        ({"barrier": "bollard", "motorcar": "yes"}, None),
    ],
    ids=str,
)
def test_a_way_is_cut_at_a_barrier_or_a_missing_node(whole, tags, reason):
    plan = Map().way(2333, [WEST, 900, MIDDLE, EAST])
    del plan.ways[3343]
    town = whole(plan.node(900, 2.5, 3, **tags) if tags else plan)
    assert town.seconds[MIDDLE, EAST] == 10
    assert town.seconds.get((WEST, MIDDLE)) == (None if reason else 10)
    assert town.left_out == ({f"in part, at {reason}": 1} if reason else {})


def test_a_way_is_split_at_junctions_and_merged_between_them(whole):
    plan = Map().way(2333, [WEST, 900, 900, MIDDLE, EAST])
    del plan.ways[3343]
    town = whole(plan.node(900, 2.5, 3 + math.sqrt(0.75)))
    assert (town.seconds[WEST, MIDDLE], town.seconds[MIDDLE, EAST]) == (20, 10)
    assert len(town.ids) == 25 - 4 and town.seconds[12, 21] == 20


def test_overlapping_ways_give_the_faster_time(whole):
    seconds = whole(Map().way(1, [WEST, MIDDLE], maxspeed="90", oneway="yes")).seconds
    assert (seconds[WEST, MIDDLE], seconds[MIDDLE, WEST]) == (5, 10)


def test_islands_traps_and_dead_ends_are_dropped(whole):
    plan = Map().node(900, 7, 3).node(901, 8, 3).node(902, 8, 4).node(903, 0, 3)
    plan.way(1, [900, 901, 902, 900]).way(2, [53, 900], oneway="yes").way(3, [13, 903])
    town = whole(plan)
    assert town.seconds == whole(Map()).seconds
    assert town.left_out == {"cut off from the main network": 2}


def test_parallel_streets_and_loops_keep_middle_junctions(whole):
    plan = Map().way(2333, oneway="yes").way(1, [MIDDLE, 900, 901, 902, WEST], oneway="yes")
    plan.node(900, 2.9, 3.1).node(901, 2.5, 3.2).node(902, 2.1, 3.1)
    plan.node(903, 6, 3).node(904, 6, 3.5).node(905, 5.5, 3.5).way(2, [53, 903, 904, 905, 53])
    town = whole(plan)
    assert {(WEST, MIDDLE), (MIDDLE, 901), (901, WEST)} <= town.seconds.keys()
    assert len({903, 904, 905} & {*town.ids}) == 2


def test_neither_the_order_of_objects_nor_the_sign_of_ids_matters(whole):
    plan = Map().restriction("no_left_turn")
    town = whole(plan, sign=-1, backwards=True)
    assert {(-a, -b): time for (a, b), time in town.seconds.items()} == whole(plan).seconds
    assert town.banned == {(-WEST, -MIDDLE, -NORTH)}


@pytest.mark.parametrize("east", [0, 180 - 3.5 * DEGREES_A_BLOCK])
def test_positions_are_metres_east_and_north_also_at_the_date_line(whole, east):
    town = whole(Map(east=east))
    assert town.town.junctions[town.ids.index(EAST)] == [300, 200]
    assert town.seconds[MIDDLE, EAST] == 10


# Turn restrictions


@pytest.mark.parametrize(
    ("value", "tags", "exits"),
    [
        ("no_left_turn", {}, [NORTH]),
        ("only_left_turn", {}, [EAST, SOUTH]),
        ("no_left_turn", {"except": "taxi;bus"}, [NORTH]),
        ("no_left_turn", {"except": "bus; motorcar"}, []),
        (None, {"restriction:motorcar": "no_left_turn"}, [NORTH]),
        (None, {"restriction:hgv": "no_left_turn"}, []),
        ("no_left_turn", {"type": "restriction:hgv"}, []),
        (None, {"restriction:conditional": "no_left_turn @ (Su)"}, []),
        ("no_right_turn_on_red", {}, []),
    ],
    ids=str,
)
def test_a_restriction_bans_turns(whole, value, tags, exits):
    town = whole(Map().restriction(value, **tags))
    assert town.banned == {(WEST, MIDDLE, each) for each in exits}
    assert town.left_out == ({} if exits else {"conditional or not for cars": 1})


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ("from:w2333 via:n33", "incomplete"),
        ("from:w2333 via:n33 to:w7", "on a way that is missing or left out"),
        ("from:w2333 via:n33 to:w1112", "whose ways do not meet end to end"),
        ("from:w2333 via:w3334 to:w2434", "via a way"),
    ],
)
def test_a_restriction_that_cannot_be_used_is_counted(whole, members, reason):
    town = whole(Map().restriction("no_left_turn", members))
    assert (town.banned, town.left_out) == (set(), {reason: 1})


def test_a_ban_survives_merging_and_no_u_turn_undoes_it(whole):
    plan = Map().node(900, 2.9, 3).node(901, 3, 3.1).node(902, 3.1, 3).restriction("no_left_turn")
    plan.way(2333, [WEST, 900, MIDDLE]).way(3334, [NORTH, 901, MIDDLE])
    town = whole(plan.way(3343, [MIDDLE, 902, EAST]).way(2324, maxspeed="5"))
    assert town.banned == {(WEST, MIDDLE, NORTH)}
    assert Router(town.town, town.ids.index(WEST)).seconds_to(town.ids.index(NORTH)) == 40


# Places


@pytest.mark.parametrize(
    ("hours", "expected"),
    [
        ("24/7", [[0, 1440]]),
        ("Mo-Fr 09:00-12:30,13:30-18:00; PH off", [[540, 750], [810, 1080]]),
        ("Mo-Su 08:00-20:00; We 10:00-12:00; Jun-Aug off", [[600, 720]]),
        ("Tu-We 18:00-02:00", [[0, 120], [1080, 1440]]),
        ("2025 Mar 12 10:00-11:00", [[600, 660]]),
        ("Sa-Su 10:00-16:00", "closed on 2025-03-12"),
        ("", "without opening hours"),
        *(
            (each, "with unreadable or inexact opening hours")
            for each in ("daily 9-5", "10:00+", "sunrise-sunset", '"call us"', "We unknown")
        ),
    ],
)
def test_hours_are_those_of_one_wednesday(whole, hours, expected):
    town = whole(Map().node(900, 2, 2, shop="bakery", name="Rye", opening_hours=hours))
    assert [place.open for place in town.city.places] + list(town.left_out) == [expected]


def test_a_place_needs_a_name_and_a_street_and_may_be_a_building(whole):
    shop = {"shop": "books", "opening_hours": "24/7"}
    plan = Map().node(900, 2, 2, **shop).node(901, 9, 2, name="Far", **shop).node(902, 2.2, 2.2)
    plan.ways[1] = [902, 900, 902], {"name": " Two\nlines" + "!" * 200, **shop}
    town = whole(plan)
    assert [place[:2] for place in town.city.places] == [("Two lines" + "!" * 91, "bookshop")]
    assert town.left_out == {"without a name": 1, "not within 300 m of a street": 1}


def test_every_category_has_a_tag():
    assert {it for each in osm_tags.CATEGORY_OF.values() for it in each.values()} == {*CATEGORIES}
