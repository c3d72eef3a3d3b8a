"""Where each benchmark leaves its section of the scoreboard."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean, stdev

SCOREBOARD = Path(__file__).parent.parent / "docs" / "scoreboard.md"


def arguments(description: str | None) -> argparse.ArgumentParser:
    """The options that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="the folder of public data sets (see docs/benchmarks.md)")
    parser.add_argument("--write", action="store_true", help="put the result in docs/scoreboard.md")
    return parser


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def spread(values: Sequence[float], digits: int = 3) -> str:
    """The mean, and the standard deviation if there is one."""
    middle = f"{mean(values):,.{digits}f}"
    return f"{middle} ± {stdev(values):,.{digits}f}" if len(values) > 1 else middle


def publish(name: str, markdown: str, *, write: bool) -> None:
    """Print a section, and with `write` put it in place of the scoreboard's section of that name."""
    print(markdown, flush=True)
    if not write:
        return
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    page = SCOREBOARD.read_text(encoding="utf-8")
    if start not in page:
        page += f"\n{start}{end}\n"
    before, after = page[: page.index(start)], page[page.index(end) :]
    SCOREBOARD.write_text(f"{before}{start}\n{markdown.strip()}\n{after}", encoding="utf-8")
