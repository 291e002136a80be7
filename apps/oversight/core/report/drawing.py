"""A chart as lines, dots and labels, in points from its top left corner. SVG and PDF draw the same ones."""

import math
from dataclasses import dataclass, field

from apps.oversight.core.report.document import Chart

WIDTH, FONT_SIZE, RADIUS = 470, 8.5, 3
INK, MUTED, RULE, ACCENT, BAD = "#1c2830", "#55636e", "#dce2e6", "#0f6674", "#a3261d"

_LEFT, _RIGHT, _ROW, _AXIS = 130, 450, 16, 18


@dataclass(frozen=True, slots=True)
class Line:
    x1: float
    y1: float
    x2: float
    y2: float
    colour: str
    width: float


@dataclass(frozen=True, slots=True)
class Dot:
    x: float
    y: float
    colour: str
    fill: str


@dataclass(frozen=True, slots=True)
class Label:
    x: float
    y: float
    text: str
    anchor: str
    colour: str


@dataclass(frozen=True, slots=True)
class Drawing:
    height: float
    width: float = WIDTH
    font_size: float = FONT_SIZE
    radius: float = RADIUS
    lines: list[Line] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)


def ticks_to(most: float) -> list[float]:
    """From zero, in at most five round steps, to no less than `most`."""
    most = min(max(most, 1e-6), 1.0)
    power = 10 ** math.floor(math.log10(most / 5))
    step = next(size * power for size in (1, 2, 5, 10, 20) if size * power * 5 >= most)
    return [round(step * at, 12) for at in range(math.ceil(round(most / step, 9)) + 1)]


def draw(chart: Chart) -> Drawing:
    ticks = ticks_to(max(one or 0 for bar in chart.bars for one in (bar.value, bar.upper, bar.limit)))
    bottom = _ROW * len(chart.bars) + 4
    drawing = Drawing(bottom + _AXIS)

    def at(share: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * min(max(share / ticks[-1], 0), 1), 2)

    for tick in ticks:
        drawing.lines.append(Line(at(tick), 0, at(tick), bottom, RULE if tick else MUTED, 0.5))
        drawing.labels.append(Label(at(tick), bottom + 11, f"{tick * 100:g}%", "middle", MUTED))
    for row, bar in enumerate(chart.bars):
        y, colour = _ROW * row + 10, ACCENT if bar.trusted else MUTED
        low, high = (at(bar.value if end is None else end) for end in (bar.lower, bar.upper))
        drawing.labels.append(Label(_LEFT - 10, y + 3, bar.label, "end", INK))
        drawing.lines.append(Line(low, y, high, y, colour, 1.5))
        ends = [at(end) for end in (bar.lower, bar.upper) if end is not None]
        drawing.lines.extend(Line(x, y - 3, x, y + 3, colour, 1) for x in ends)
        if bar.limit is not None:
            drawing.lines.append(Line(at(bar.limit), y - 7, at(bar.limit), y + 7, BAD, 2))
        drawing.dots.append(Dot(at(bar.value), y, colour, colour if bar.trusted else "#ffffff"))
    return drawing
