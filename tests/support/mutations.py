"""Small corruptions of a JSON value."""

import copy

ODD_VALUES = [None, True, -1, 0, 1, 2, 0.5, 1e300, 10**9, "", "x", "S\n", [], [[]], [0, 0], {}]


def places(value, path=()):
    yield path
    children = value.items() if isinstance(value, dict) else ()
    for key, child in enumerate(value) if isinstance(value, list) else children:
        yield from places(child, (*path, key))


def mutated(value, rng):
    """A copy with one part replaced, dropped, repeated or added."""
    holder = [copy.deepcopy(value)]
    everywhere = list(places(value))
    depth = rng.choice(sorted({len(path) for path in everywhere}))
    *steps, last = (0, *rng.choice([path for path in everywhere if len(path) == depth]))
    parent = holder
    for step in steps:
        parent = parent[step]
    change = rng.random()
    if change < 0.7 or parent is holder:
        parent[last] = copy.deepcopy(rng.choice(ODD_VALUES))
    elif change < 0.85:
        del parent[last]
    elif isinstance(parent, list):
        parent.append(parent[last])
    else:
        parent["extra"] = 1
    return holder[0]
