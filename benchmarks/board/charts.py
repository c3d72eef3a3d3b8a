"""A row of small line charts as an SVG file. It paints its own background, light or dark as the reader's system is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape

from orchestrator.reports.charts import Axis

WIDTH, HEIGHT = 880, 270
TOP, BOTTOM, LEFT, RIGHT = 76, 226, 50, 18  # of a panel's plot
STYLE = """
svg { --paper: #fff; --ink: #1f2630; --grid: #dde1e6; --s0: #1f5fbf; --s1: #c2570c; --s2: #6b7480; }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --grid: #30363d; --s0: #6cb0ff; --s1: #ffa657; --s2: #a5aeb8; }
}
rect { fill: var(--paper); }
text { fill: var(--ink); font: 12px sans-serif; }
.title { font-weight: bold; font-size: 13px; }
.grid { stroke: var(--grid); }
polyline { fill: none; stroke: currentColor; stroke-width: 2; }
circle { fill: currentColor; }
.s0 { color: var(--s0); }
.s1 { color: var(--s1); stroke-dasharray: 6 3; }
.s2 { color: var(--s2); stroke-dasharray: 2 3; }
"""

Line = tuple[Sequence[float], Sequence[float]]  # dollars, and what they bought


@dataclass(frozen=True)
class Panel:
    title: str
    measure: str
    lines: Mapping[str, Line]


def chart(description: str, legend: Sequence[str], panels: Sequence[Panel]) -> str:
    """A line's colour and dashes follow its name's place in the legend."""
    parts, left, width = [], 16, WIDTH / len(panels)
    for at, name in enumerate(legend):
        parts += [f'<polyline class="s{at}" points="{left},18 {left + 26},18"/>', _text(left + 32, 22, name, "start")]
        left += 60 + 7 * len(name)
    for at, panel in enumerate(panels):
        parts += _panel(panel, legend, at * width + LEFT, (at + 1) * width - RIGHT)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {HEIGHT}" role="img">',
            f'<title>{escape(description)}</title><style>{STYLE}</style><rect width="100%" height="100%" rx="6"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _panel(panel: Panel, legend: Sequence[str], left: float, right: float) -> Iterator[str]:
    dollars, values = ([each for line in panel.lines.values() for each in line[side]] for side in (0, 1))
    across, up = Axis.over(0, max(dollars), max(dollars) / 3), Axis.over(min(values), max(values), 0.01)
    if max(values) <= 1 and len(up.ticks) < 4:  # so that a flat line looks flat
        up = Axis.over(min(*values, 0.95), max(*values, 1), 0.01)
    yield f'<text class="title" x="{left - 34:.0f}" y="48">{escape(panel.title)}</text>'
    yield _text(left - 34, 64, panel.measure, "start")
    for tick in up.ticks:
        y = up.place(tick, BOTTOM, TOP)
        yield f'<path class="grid" d="M{left:.0f} {y}H{right:.0f}"/>'
        yield _text(left - 6, y + 4, f"{tick:.2f}" if up.ticks[-1] < 2 else f"{tick:,.0f}", "end")
    for tick in across.ticks:
        yield _text(across.place(tick, left, right), BOTTOM + 18, f"${tick:,.{2 if tick % 1 else 0}f}")
    yield _text((left + right) / 2, BOTTOM + 35, "spent")
    for name, line in reversed(panel.lines.items()):
        points = [(across.place(x, left, right), up.place(y, BOTTOM, TOP)) for x, y in zip(*line, strict=True)]
        dots = "".join(f'<circle cx="{x}" cy="{y}" r="2.5"/>' for x, y in points)
        path = " ".join(f"{x},{y}" for x, y in points)
        yield f'<g class="s{legend.index(name)}"><polyline points="{path}"/>{dots}</g>'


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'
