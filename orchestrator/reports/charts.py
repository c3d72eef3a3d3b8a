"""Small charts as inline SVG, so that a page needs no script and no network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

from markupsafe import Markup

from orchestrator.questions import Estimate

WIDTH, HEIGHT = 440, 250
LEFT, RIGHT, TOP, BOTTOM = 56, 24, 12, 44  # margins, for the axes' labels
MOST_POINTS = 200  # more than the eye can tell apart at this width
HEADROOM = 2  # times the highest value: a first guess's vast interval must not flatten the line

Point = tuple[float, Estimate]


@dataclass(frozen=True)
class Axis:
    """A scale with round ticks that takes in a set of values."""

    ticks: Sequence[float]

    @classmethod
    def over(cls, low: float, high: float, finest: float) -> "Axis":
        rough = max((high - low) / 5, finest)
        unit = 10.0 ** floor(log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
        last = max(ceil(high / step - 1e-9), 1)
        first = min(floor(low / step + 1e-9), last - 1)
        return cls([step * at for at in range(first, last + 1)])

    def place(self, value: float, start: float, end: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(start + (end - start) * min(share, 1), 1)


def curve(
    points: Sequence[Point], *, across: str, title: str, share: bool = False, mark: float | None = None
) -> Markup:
    """A line through the estimates, in a band of their intervals. A `share` is shown as a percentage.

    The dot is on the last point, or on the last within a budget to `mark`, after which the line is dashed.
    """
    points = [*points[: -1 : ceil(len(points) / MOST_POINTS)], points[-1]]
    xs = Axis.over(0, max(x for x, _ in points), finest=0.01)
    if share:
        ys = Axis.over(min(y.low for _, y in points), 1, finest=0.01)
    else:
        top = min(max(y.upper for _, y in points), HEADROOM * max(y.value for _, y in points))
        ys = Axis.over(0, top, finest=0.01 if 0 < top < 1 else 1)
    bottom, right = HEIGHT - BOTTOM, WIDTH - RIGHT

    def path(pick: Callable[[Estimate], float]) -> list[str]:
        return [f"{xs.place(x, LEFT, right)},{ys.place(pick(y), bottom, TOP)}" for x, y in points]

    line, band = path(lambda y: y.value), path(lambda y: y.upper) + path(lambda y: y.low)[::-1]
    shapes = []
    for tick in ys.ticks:
        at, label = ys.place(tick, bottom, TOP), f"{tick:.0%}" if share else _number(tick)
        shapes.append(f'<path class="grid" d="M{LEFT},{at}H{right}"/>')
        shapes.append(f'<text x="{LEFT - 8}" y="{at}" dy="4" text-anchor="end">{label}</text>')
    for tick in xs.ticks:
        shapes.append(f'<text x="{xs.place(tick, LEFT, right)}" y="{bottom + 18}">{_number(tick)}</text>')
    shapes.append(f'<polygon class="band" points="{" ".join(band)}"/>')
    dot = max(sum(mark is None or x <= mark for x, _ in points) - 1, 0)
    shapes.append(f'<polyline class="line" points="{" ".join(line[: dot + 1])}"/>')
    shapes.append(f'<polyline class="line beyond" points="{" ".join(line[dot:])}"/>')
    shapes.append(f'<path class="dot" d="M{line[dot]}h0"/>')
    return Markup(
        '<figure><figcaption>{title}</figcaption><svg viewBox="0 0 {width} {height}" role="img" '
        'aria-label="{title}, against {across}" text-anchor="middle">{shapes}'
        '<text x="{middle}" y="{height}" dy="-6">{across}</text></svg></figure>'
    ).format(
        title=title,
        across=across,
        shapes=Markup("".join(shapes)),
        width=WIDTH,
        height=HEIGHT,
        middle=(LEFT + right) / 2,
    )


def _number(tick: float) -> str:
    if tick >= 10**6:
        return f"{tick / 10**6:g}M"
    return f"{tick / 1000:g}k" if tick >= 10_000 else f"{tick:,g}"
