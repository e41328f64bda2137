"""An episode's scenes as one SVG. Each part is drawn once, in a layer that names its turns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from .scene import Scene, Square
from .svg import SvgCanvas

SQUARES, SHAPES, PLANS, MARKERS = range(4)
BLANK = Square("#fff")


def to_film(scenes: Sequence[Scene]) -> str:
    """It shows the last scene. A layer's `data-turns` has ranges, as in `0-3 7-7`."""
    tops, lefts = zip(*(scene.origin for scene in scenes), strict=True)
    height = max(it.origin[0] + len(it.squares) for it in scenes) - min(tops)
    width = max(it.origin[1] + len(it.squares[0]) for it in scenes) - min(lefts)
    canvas = SvgCanvas(
        replace(scenes[0], squares=[[BLANK] * width] * height, origin=(min(tops), min(lefts)))
    )
    turns: dict[tuple[int, str, str], list[int]] = defaultdict(list)
    for number, scene in enumerate(scenes):
        for part in dict.fromkeys(_parts(canvas, scene)):
            turns[part].append(number)
    layers: dict[tuple[int, str], list[tuple[str, str]]] = defaultdict(list)
    for (depth, fill, text), numbers in turns.items():
        layers[depth, _ranges(numbers)].append((fill, text))
    body = list(canvas.background())
    for (depth, ranges), parts in sorted(layers.items(), key=lambda layer: layer[0][0]):
        # Where squares are only a backdrop, their changes are not worth marking.
        marked = ' class="marked"' * (depth == (SQUARES if scenes[0].ruled else SHAPES))
        hidden = ' hidden=""' * (not ranges.endswith(f"-{len(scenes) - 1}"))
        drawn = _squares(canvas, parts) if depth == SQUARES else "".join(text for _, text in parts)
        body.append(f'<g data-turns="{ranges}"{marked}{hidden}>{drawn}</g>')
    return canvas.element(body, canvas.down)


def _parts(canvas: SvgCanvas, scene: Scene) -> Iterator[tuple[int, str, str]]:
    top, left = (own - first for own, first in zip(scene.origin, canvas.scene.origin, strict=True))
    for row, squares in enumerate(scene.squares, top):
        for column, square in enumerate(squares, left):
            yield SQUARES, square.fill, f"M{column} {row}h1v1h-1z"
    yield from ((SHAPES, "", canvas.shape(shape)) for shape in scene.shapes)
    yield from ((PLANS, "", canvas.plan(step)) for route in scene.plan for step in pairwise(route))
    yield from ((MARKERS, "", canvas.shape(marker)) for marker in scene.markers)


def _squares(canvas: SvgCanvas, parts: list[tuple[str, str]]) -> str:
    paths = (
        f'<path d="{"".join(path for _, path in own)}" fill="{fill}"/>'
        for fill, own in groupby(sorted(parts), lambda part: part[0])
    )
    return f"{canvas.in_cells}{''.join(paths)}</g>"


def _ranges(numbers: list[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda it: it[1] - it[0]))
    return " ".join(f"{run[0]}-{run[-1]}" for run in runs)
