"""Plain minimax that knows only what a prompt says, and shares no code with the rules."""

import re
from collections import Counter

STEPS = {"N": (-1, 0), "E": (0, 1), "S": (1, 0), "W": (0, -1)}
FACING = {"N": "S", "E": "W", "Nw": "Sw", "Ne": "Se", "En": "Wn", "Es": "Ws"}
FACING |= {far: near for near, far in FACING.items()}


def beyond(cell, port):
    return cell[0] + STEPS[port[0]][0], cell[1] + STEPS[port[0]][1]


def read_tile(text):
    segments = []
    for words in text[5:].split("; "):
        own, _, cities = re.sub(r" \[P\d\]| with pennant", "", words).partition(" by ")
        kind, *ports = own.split()
        meeple = re.search(r"\[P(\d)\]", words)
        segments.append(
            {
                "kind": kind,
                "ports": ports,
                "by": cities.split(" and ") if cities else [],
                "pennant": "pennant" in words,
                "meeple": meeple and int(meeple[1]),
            }
        )
    return {"edges": dict(zip("NESW", text, strict=False)), "segments": segments}


def read_prompt(prompt):
    """The tiles, the meeples, the scores, the mover and each tile in hand by rotation."""
    lines = re.findall(r"^\((-?\d+),(-?\d+)\) (.*)", prompt, re.M)
    tiles = {(int(row), int(column)): read_tile(text) for row, column, text in lines}
    meeples = {
        (cell, index): segment["meeple"]
        for cell, tile in tiles.items()
        for index, segment in enumerate(tile["segments"])
        if segment["meeple"] is not None
    }
    hands = [
        {int(turn): read_tile(text) for turn, text in re.findall(r"^(\d+)[ or\d]*: (.*)", p, re.M)}
        for p in prompt.split("\n\n")
        if "at each rotation" in p
    ]
    scores = [int(each) for each in re.findall(r"points so far (\d+)", prompt)]
    return tiles, meeples, scores, int(re.search(r"Player (\d) \(you\)", prompt)[1]), hands


def part_at(tiles, cell, port):
    return cell, next(i for i, s in enumerate(tiles[cell]["segments"]) if port in s["ports"])


def feature(tiles, part):
    """Its parts, and whether no side of it faces an empty cell."""
    parts, stack, closed = {part}, [part], True
    while stack:
        cell, index = stack.pop()
        for port in tiles[cell]["segments"][index]["ports"]:
            if beyond(cell, port) not in tiles:
                closed = False
            elif (met := part_at(tiles, beyond(cell, port), FACING[port])) not in parts:
                parts.add(met)
                stack.append(met)
    return frozenset(parts), closed


def worth(tiles, parts, closed):
    """A feature's points, and whether it is completed."""
    segments = [(cell, tiles[cell]["segments"][index]) for cell, index in parts]
    (row, column), kind = segments[0][0], segments[0][1]["kind"]
    if kind == "cloister":
        count = sum(max(abs(r - row), abs(c - column)) <= 1 for r, c in tiles)
        return count, count == 9
    if kind == "field":
        cities = {feature(tiles, part_at(tiles, cell, n)) for cell, s in segments for n in s["by"]}
        return 3 * sum(done for _, done in cities), False
    size = len({cell for cell, _ in segments}) + sum(s["pennant"] for _, s in segments)
    return size * (2 if kind == "city" and closed else 1), closed


def settle(tiles, meeples, scores, ending):
    meeples, scores = dict(meeples), list(scores)
    for parts, closed in {feature(tiles, part) for part in meeples}:
        points, completed = worth(tiles, parts, closed)
        if completed or ending:
            counts = Counter(meeples.pop(part) for part in parts if part in meeples)
            for player, count in counts.items():
                scores[player] += points * (count == max(counts.values()))
    return meeples, scores


def fits(tiles, cell, edges):
    return all(
        tiles[beyond(cell, side)]["edges"][FACING[side]] == edges[side]
        for side in STEPS
        if beyond(cell, side) in tiles
    )


def open_cells(tiles):
    return sorted({beyond(cell, side) for cell in tiles for side in STEPS} - set(tiles))


def margin(scores, player):
    return scores[player] - max(score for each, score in enumerate(scores) if each != player)


def outcomes(tiles, meeples, scores, mover, hands, table=None):
    """The final scores of each (row, column, rotation, meeple), under best play after it."""
    found, following = {}, (mover + 1) % len(scores)
    for cell in open_cells(tiles) if hands else ():
        if table and not (table[0] <= cell[0] <= table[1] and table[2] <= cell[1] <= table[3]):
            continue
        for rotation, tile in hands[0].items():
            if not fits(tiles, cell, tile["edges"]):
                continue
            board, options = tiles | {cell: tile}, {None: meeples}
            for index, segment in enumerate(tile["segments"]):
                free = feature(board, (cell, index))[0].isdisjoint(meeples)
                if free and list(meeples.values()).count(mover) < 7:
                    name = ":".join([segment["kind"], *segment["ports"][-1:]])
                    options[name] = meeples | {(cell, index): mover}
            for name, standing in options.items():
                left, scored = settle(board, standing, scores, ending=False)
                replies = outcomes(board, left, scored, following, hands[1:], table).values()
                found[*cell, rotation, name] = (
                    max(replies, key=lambda final: margin(final, following))
                    if replies
                    else settle(board, left, scored, ending=True)[1]
                )
    if not found and hands[1:]:  # The tile fits nowhere, so the same player takes the next.
        return outcomes(tiles, meeples, scores, mover, hands[1:], table)
    return found


def margins(prompt):
    state = read_prompt(prompt)
    edges = re.search(r"holds rows (\S+) to (\S+) and columns (\S+) to (\S+)\.", prompt)
    table = edges and [int(each) for each in edges.groups()]
    return {move: margin(final, state[3]) for move, final in outcomes(*state, table).items()}


def edge_scores(prompt):
    """The score of each legal (row, column, rotation) of the edges game."""
    lines = re.findall(r"^\((-?\d+),(-?\d+)\) (....)", prompt, re.M)
    tiles = {(int(r), int(c)): {"edges": dict(zip("NESW", e, strict=True))} for r, c, e in lines}
    hand, found = re.search("at rotation 0: (....)", prompt)[1], {}
    for rotation, sides in ((0, "NESW"), (90, "ESWN"), (180, "SWNE"), (270, "WNES")):
        edges = dict(zip(sides, hand, strict=True))
        for cell in open_cells(tiles):
            if fits(tiles, cell, edges):
                touching = [edges[side] for side in STEPS if beyond(cell, side) in tiles]
                terrain = 2 * touching.count("C") + touching.count("R")
                found[*cell, rotation] = terrain + len(touching) + len(touching) - 1
    return found
