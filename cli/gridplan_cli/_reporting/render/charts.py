"""A section of a report as a chart over its table."""

from collections.abc import Iterator

from gridplan_cli._reporting.render.markup import Markup, element
from gridplan_cli._reporting.render.sections import Bar, Section


def panel(section: Section) -> Markup:
    parts = [element("h3", section.title)]
    if section.remark:
        parts.append(element("p", section.remark, class_="muted"))
    if not section.bars:
        return element("section", *parts, _table(section), class_="panel wide")
    rows = (_row(bar, section.signed) for bar in section.bars)
    figures = element("details", element("summary", "All figures"), _table(section))
    chart = element("ul", *rows, _axis(section.signed), class_="chart")
    return element("section", *parts, chart, _legend(section), figures, class_="panel")


def _table(section: Section) -> Markup:
    head = element("tr", *(element("th", name, scope="col") for name in section.header))
    rows = (
        element("tr", element("th", label, scope="row"), *(element("td", cell) for cell in cells))
        for label, *cells in section.rows
    )
    table = element("table", element("thead", head), element("tbody", *rows))
    # A table may be wider than a phone, and only what takes the focus scrolls by keyboard.
    return element(
        "div", table, class_="scrolls", tabindex="0", role="group", aria_label=section.title
    )


def _row(bar: Bar, signed: bool) -> Markup:
    plot = element("svg", *_marks(bar, signed), aria_hidden="true")
    return element("li", element("span", bar.label), plot, element("b", bar.caption))


def _marks(bar: Bar, signed: bool) -> Iterator[Markup]:
    """Placed in percentages, so that a chart fits any width without its text shrinking."""

    def across(value: float) -> float:
        return 50 * (value + 1) if signed else 100 * value

    def band(start: float, end: float, style: str) -> Markup:
        left, right = sorted((across(start), across(end)))
        place = {"x": f"{left:.2f}%", "y": "3", "width": f"{right - left:.2f}%", "height": "14"}
        return element("rect", **place, rx="2", class_=style)

    def line(start: float, end: float, reach: int, style: str) -> Markup:
        ends = {"x1": f"{across(start):.2f}%", "x2": f"{across(end):.2f}%"}
        return element("line", **ends, y1=str(10 - reach), y2=str(10 + reach), class_=style)

    yield band(-1 if signed else 0, 1, "track")
    if bar.value is not None:
        yield band(0, bar.value, f"bar {bar.tone}")
    if signed:
        yield line(0, 0, 10, "zero")
    if bar.baseline is not None:
        yield line(bar.baseline, bar.baseline, 10, "best-baseline")
    if bar.interval:
        low, high = bar.interval
        yield line(low, high, 0, "whisker")
        yield from (line(end, end, 4, "whisker") for end in (low, high))


def _axis(signed: bool) -> Markup:
    ticks = ("-100", "0", "+100") if signed else ("0%", "50%", "100%")
    scale = element("div", *(element("span", tick) for tick in ticks))
    return element("li", scale, class_="axis", aria_hidden="true")


def _legend(section: Section) -> Markup:
    keys = []
    if any(bar.interval for bar in section.bars):
        keys.append(element("span", "95% interval", class_="key-interval"))
    if any(bar.baseline is not None for bar in section.bars):
        keys.append(element("span", "best baseline", class_="key-baseline"))
    return element("p", *keys, class_="legend") if keys else Markup()
