"""The picture that opens the README and the card: the ladder's tiers at their two ends."""

from dataclasses import replace
from xml.etree import ElementTree

from gridplan._data.dataset import Source
from gridplan._data.slices import Slice
from gridplan._data.splits import DEV
from gridplan._grading.grading import Row
from gridplan_builder._drawing.scene import INK
from gridplan_builder._drawing.svg import to_svg
from gridplan_builder._tasks.views import scene_of
from .tiers import TIERS

# Each level, and the height of its panels.
LEVELS = {1: 120, 10: 220}
WIDTH, TITLE_HEIGHT, TITLE_WIDTH = 220, 30, 80


def cover_svg(source: Source) -> str:
    tiers, top = list(TIERS), TITLE_HEIGHT
    middles = [TITLE_WIDTH + WIDTH * index + WIDTH // 2 for index in range(len(tiers))]
    parts = [f'<text x="{x}" y="22">{tier}</text>' for x, tier in zip(middles, tiers, strict=True)]
    for level, height in LEVELS.items():
        parts.append(f'<text x="{TITLE_WIDTH // 2}" y="{top + height // 2}">level {level}</text>')
        for x, tier in zip(middles, tiers, strict=True):
            row = next(source.rows("ladder", DEV, part=Slice((tier,), (level, level))))
            parts.append(_panel(row, x, top, height))
        top += height
    across = TITLE_WIDTH + WIDTH * len(tiers)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{across}" height="{top}" '
        f'viewBox="0 0 {across} {top}" font-family="system-ui,sans-serif" font-size="18" '
        f'text-anchor="middle" fill="{INK}"><rect width="{across}" height="{top}" fill="#fff"/>'
        f"{''.join(parts)}</svg>\n"
    )


def _panel(row: Row, middle: int, top: int, height: int) -> str:
    svg = to_svg(replace(scene_of(row, None), notes=()))
    across, down = (int(ElementTree.fromstring(svg).attrib[name]) for name in ("width", "height"))
    scale = min(WIDTH / across, height / down)
    place = f"translate({middle - across * scale / 2:.1f} {top}) scale({scale:.4f})"
    return f'<g transform="{place}">{svg}</g>'
