"""A scene as one self-contained SVG element. It has no ids, so a page may hold many."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from markupsafe import escape

from gridplan_schema._validation import printable
from .scene import (
    FAILURE,
    INK,
    MUTED,
    OPTIMAL,
    PLAN,
    Area,
    Label,
    Line,
    Marker,
    Point,
    Scene,
    Shape,
    ink_on,
)

MARGIN, NOTE_HEIGHT, NOTE_LETTER = 22, 16, 6.4
NARROWEST = 300
LANE = 0.13
_ARROW = 1.2, -0.8 + 1j, -0.8 - 1j


def key_of(scene: Scene) -> list[str]:
    drawn = {"optimal": scene.optimal, "reply": scene.plan, "failure": scene.failure}
    return [name for name, part in drawn.items() if part]


def to_svg(scene: Scene, legend: bool = True) -> str:
    canvas = SvgCanvas(scene)
    letters = int((canvas.across - 16) / NOTE_LETTER)
    notes = [line for note in scene.notes for line in textwrap.wrap(note, letters) if legend]
    below = canvas.down
    body = [
        *canvas.background(),
        *map(canvas.shape, scene.shapes),
        *(canvas.route(points, OPTIMAL, 0.3, 0.45) for points in scene.optimal),
        *map(canvas.walk if scene.directed else canvas.plan, scene.plan),
        *map(canvas.shape, scene.markers),
        canvas.cross(scene.failure) if scene.failure else "",
    ]
    routes = ("optimal", OPTIMAL, scene.optimal), ("reply", PLAN, scene.plan)
    key = [(name, colour) for name, colour, drawn in routes if drawn and legend]
    if key:
        below += NOTE_HEIGHT
        for index, (name, colour) in enumerate(key):
            x = 8 + 90 * index
            body.append(f'<path d="M{x} {below - 4}h18" stroke="{colour}" stroke-width="4"/>')
            body.append(_text(x + 24, below, name, 11, INK, "start"))
    for line in notes:
        below += NOTE_HEIGHT
        body.append(_text(8, below, line, 11, INK, "start"))
    return canvas.element(body, below + 12)


def _text(x: float, y: float, text: str, size: float, fill: str, anchor: str = "") -> str:
    aligned = f' text-anchor="{anchor}"' if anchor else ""
    shown = escape(printable(text))
    place = f'x="{x:.5g}" y="{y:.5g}" font-size="{size:.3g}"'
    return f'<text {place} fill="{fill}"{aligned}>{shown}</text>'


class SvgCanvas:
    """Turns cells into pixels."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.height, self.width = scene, len(scene.squares), len(scene.squares[0])
        self.unit = scene.unit or max(1, min(56, 560 // max(self.height, self.width)))
        self.across = max(self.width * self.unit + 2 * MARGIN, NARROWEST)
        self.down = self.height * self.unit + MARGIN + 8
        self.left = (self.across - self.width * self.unit) // 2
        place = f"translate({self.left} {MARGIN}) scale({self.unit})"
        self.in_cells = f'<g transform="{place}" shape-rendering="crispEdges">'

    def element(self, body: Iterable[str], down: int) -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.across}" height="{down}" '
            f'viewBox="0 0 {self.across} {down}" role="img" aria-label="A drawing of the task" '
            'font-family="system-ui,sans-serif" text-anchor="middle" '
            'stroke-linecap="round" stroke-linejoin="round">'
            f'<rect width="{self.across}" height="{down}" fill="#fff"/>{"".join(body)}</svg>'
        )

    def pixel(self, point: Point) -> tuple[float, float]:
        """A point off the grid is drawn just beyond its edge."""
        row, column = (at - first for at, first in zip(point, self.scene.origin, strict=True))
        beyond = 0.5 + min(0.5, 10 / self.unit)
        row = min(max(row, -beyond), self.height - 1 + beyond)
        column = min(max(column, -beyond), self.width - 1 + beyond)
        return self.left + (column + 0.5) * self.unit, MARGIN + (row + 0.5) * self.unit

    def points(self, points: Sequence[Point]) -> str:
        return " ".join("{:.5g},{:.5g}".format(*self.pixel(point)) for point in points)

    def background(self) -> Iterator[str]:
        unit = self.unit
        runs: dict[str, list[str]] = {}
        for row, squares in enumerate(self.scene.squares):
            column = 0
            for fill, run in groupby(square.fill for square in squares):
                length = len(list(run))
                runs.setdefault(fill, []).append(f"M{column} {row}h{length}v1h-{length}z")
                column += length
        yield self.in_cells
        yield from (f'<path d="{"".join(d)}" fill="{fill}"/>' for fill, d in runs.items())
        if self.scene.ruled and unit >= 8:
            rules = [f"M0 {row}h{self.width}" for row in range(self.height + 1)]
            rules += [f"M{column} 0v{self.height}" for column in range(self.width + 1)]
            yield f'<path d="{"".join(rules)}" stroke="#0002" stroke-width="{1 / unit:.3g}"/>'
        yield "</g>"
        if self.scene.ruled:
            yield from self._numbers()
        for row, squares in enumerate(self.scene.squares if unit >= 20 else ()):
            for column, square in enumerate(squares):
                if square.text:
                    size = min(unit * 0.32, 1.5 * unit / len(square.text), 12)
                    x, y = self.left + column * unit + 2, MARGIN + row * unit + size + 1
                    yield _text(x, y, square.text, size, ink_on(square.fill), "start")

    def _numbers(self) -> Iterator[str]:
        top, first = self.scene.origin
        every = next((n for n in (1, 2, 5, 10, 20, 50) if n * self.unit >= 17), 100)
        for row in range(0, self.height, every):
            y = self.pixel((top + row, first))[1]
            yield _text(self.left - 4, y + 3, str(top + row), 9, MUTED, "end")
        for column in range(0, self.width, every):
            x = self.pixel((top, first + column))[0]
            yield _text(x, MARGIN - 5, str(first + column), 9, MUTED)

    def stroke(self, points: Sequence[Point], colour: str, width: float, more: str = "") -> str:
        drawn = f'points="{self.points(points)}" stroke="{colour}" stroke-width="{width:.3g}"'
        return f'<polyline {drawn} fill="none"{more}/>'

    def route(self, points: Sequence[Point], colour: str, width: float, opacity: float) -> str:
        pixels = width * min(max(self.unit, 16), 44)
        return self.stroke(points, colour, pixels, f' opacity="{opacity}"')

    def plan(self, points: Sequence[Point]) -> str:
        return self.route(points, PLAN, 0.11, 1)

    def walk(self, points: Sequence[Point]) -> str:
        """It keeps to the right, so that a way there and back shows as two lines."""
        lane, arrows = list[Point](), []
        size = min(max(self.unit * 0.16, 3), 7)
        every = 1 + 30 // self.unit
        for number, (here, there) in enumerate(it for it in pairwise(points) if it[0] != it[1]):
            down, right = (
                (b - a) / math.dist(here, there) for a, b in zip(here, there, strict=True)
            )
            lane += ((row + LANE * right, column - LANE * down) for row, column in (here, there))
            if number % every == 0:
                x, y = (sum(ends) / 2 for ends in zip(*map(self.pixel, lane[-2:]), strict=True))
                tips = (complex(x, y) + size * complex(right, down) * it for it in _ARROW)
                arrows.append("M" + " ".join(f"{tip.real:.1f},{tip.imag:.1f}" for tip in tips))
        line = self.stroke(lane or points, PLAN, 0.09 * min(max(self.unit, 16), 44))
        return f'{line}<path d="{"".join(arrows)}" fill="{PLAN}"/>'

    def cross(self, at: Point) -> str:
        (x, y), arm = self.pixel(at), min(max(self.unit * 0.22, 5), 10)
        span = f"{2 * arm:.3g}"
        d = f"M{x - arm:.5g} {y - arm:.5g}l{span} {span}m0 -{span}l-{span} {span}"
        return "".join(
            f'<path d="{d}" stroke="{colour}" stroke-width="{width}"/>'
            for colour, width in (("#fff", 6.5), (FAILURE, 3.5))
        )

    def shape(self, shape: Shape) -> str:
        match shape:
            case Line(points, colour, width):
                return self.stroke(points, colour, max(width * self.unit, 0.6))
            case Area(points, fill):
                return f'<polygon points="{self.points(points)}" fill="{fill}"/>'
            case Label(at, text, size, colour):
                (x, y), size = self.pixel(at), size * self.unit
                return _text(x, y + 0.35 * size, text, size, colour)
            case Marker(at, colour, text, radius):
                (x, y), radius = self.pixel(at), max(radius * self.unit, 6 if text else 1.5)
                size = radius * (1.25, 1.25, 1.0, 0.75)[min(len(text), 3)]
                place = f'cx="{x:.5g}" cy="{y:.5g}" r="{radius:.3g}"'
                label = _text(x, y + 0.35 * size, text, size, ink_on(colour)) if text else ""
                return f'<circle {place} fill="{colour}" stroke="#fff"/>{label}'
