"""The picture that opens the README and the card: one task of each family."""

from dataclasses import replace
from xml.etree import ElementTree

from gridplan._data import DEV, Source
from gridplan._grading import Row
from gridplan_builder._drawing import INK, to_svg
from gridplan_builder._tasks import scene_of

HEIGHT, TITLE_HEIGHT = 400, 30
# The title, the subset, and the kind, tier and difficulty of the task.
PANELS = (
    ("Grid routes", "route-large", ("route-v1", "21x21", 5)),
    ("Geospatial planning", "geo", ("grid-path-v1", "elevation", 4)),
    ("Carcassonne", "carcassonne", ("carcassonne-base-v1", "endgame", 4)),
)


def cover_svg(source: Source) -> str:
    parts, left = [], 0
    for title, subset, wanted in PANELS:
        rows = source.rows(subset, DEV)
        panel, width = _panel(
            next(r for r in rows if (r["kind"], r["tier"], r["difficulty"]) == wanted)
        )
        parts.append(f'<g transform="translate({left} {TITLE_HEIGHT})">{panel}</g>')
        parts.append(f'<text x="{left + width // 2}" y="24">{title}</text>')
        left += width
    down = HEIGHT + TITLE_HEIGHT
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left}" height="{down}" '
        f'viewBox="0 0 {left} {down}" font-family="system-ui,sans-serif" font-size="18" '
        f'text-anchor="middle" fill="{INK}"><rect width="{left}" height="{down}" fill="#fff"/>'
        f"{''.join(parts)}</svg>\n"
    )


def _panel(row: Row) -> tuple[str, int]:
    svg = to_svg(replace(scene_of(row, None), notes=()))
    root = ElementTree.fromstring(svg)
    scale = HEIGHT / int(root.attrib["height"])
    return f'<g transform="scale({scale:.4f})">{svg}</g>', round(int(root.attrib["width"]) * scale)
