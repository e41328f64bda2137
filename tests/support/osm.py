"""Writing a small town as OpenStreetMap XML, and reading a file's whole town."""

from random import Random
from xml.sax.saxutils import quoteattr

from gridplan_builder._importing.osm.city import CityReader
from gridplan_builder._importing.osm.neighbourhoods import Neighbourhood

DEGREES_A_BLOCK = 100 / 111_195
STREET = {"highway": "residential", "maxspeed": "45"}
"""A block of 100 m takes 10 s."""


def tagged(tags):
    return "".join(f"<tag k={quoteattr(k)} v={quoteattr(v)}/>" for k, v in tags.items())


class Map:
    """A grid. Node 23 is two blocks east and three north, and way 2333 joins it to node 33."""

    def __init__(self, side=5, east=0.0):
        self.nodes, self.ways, self.relations, self.east = {}, {}, [], east
        for x in range(1, side + 1):
            for y in range(1, side + 1):
                self.node(node := 10 * x + y, x, y)
                for other in [node - 10] * (x > 1) + [node - 1] * (y > 1):
                    self.way(100 * other + node, [other, node])

    def node(self, number, x, y, **tags):
        self.nodes[number] = x, y, tags
        return self

    def way(self, number, nodes=None, **tags):
        self.ways[number] = nodes or self.ways[number][0], STREET | tags
        return self

    def restriction(self, value, members="from:w2333 via:n33 to:w3334", **tags):
        tags = {"type": "restriction", **({"restriction": value} if value else {}), **tags}
        self.relations.append(([each.split(":") for each in members.split()], tags))
        return self

    def shops(self):
        rng = Random(0)
        for index, shop in enumerate(["bakery", "optician", "florist"] * 3):
            tags = {"shop": shop, "name": f"Shop {index}", "opening_hours": "Mo-Fr 08:00-18:00"}
            self.node(500 + index, rng.uniform(1, 5), rng.uniform(1, 5), **tags)
        return self

    def xml(self, sign=1, backwards=False):
        lines = []
        for number, (x, y, tags) in self.nodes.items():
            east = (self.east + x * DEGREES_A_BLOCK + 180) % 360 - 180
            position = f'lat="{y * DEGREES_A_BLOCK:.7f}" lon="{east:.7f}"'
            lines.append(f'<node id="{sign * number}" {position}>{tagged(tags)}</node>')
        for number, (nodes, tags) in self.ways.items():
            refs = "".join(f'<nd ref="{sign * each}"/>' for each in nodes)
            lines.append(f'<way id="{sign * number}">{refs}{tagged(tags)}</way>')
        for number, (members, tags) in enumerate(self.relations, 1):
            refs = "".join(
                f'<member type="{"way" if ref[0] == "w" else "node"}" '
                f'ref="{sign * int(ref[1:])}" role="{role}"/>'
                for role, ref in members
            )
            lines.append(f'<relation id="{number}">{refs}{tagged(tags)}</relation>')
        body = "\n".join(lines[::-1] if backwards else lines)
        return f'<?xml version="1.0"?>\n<osm version="0.6">\n{body}\n</osm>\n'


class Whole:
    """A file's whole town, in OpenStreetMap's ids."""

    def __init__(self, path):
        reader = CityReader()
        self.city = city = reader.read(path)
        self.left_out = {
            reason: count for each in reader.left_out.values() for reason, count in (+each).items()
        }
        self.town, nodes = Neighbourhood(city, city.nodes.data[0], len(city.ids)).town()
        self.ids = ids = city.ids[nodes].tolist()
        self.seconds = {(ids[a], ids[b]): time for (a, b), time in self.town.seconds.items()}
        self.banned = {tuple(ids[each] for each in turn) for turn in self.town.banned}
