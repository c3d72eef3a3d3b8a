"""What the benchmarks share: their options, their saved results, and tables in Markdown."""

import argparse
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

ROOT = Path(__file__).parents[1]
SAVED = ROOT / "benchmarks" / "saved"
SEEDS = 2  # as many as let the whole scoreboard run in about half an hour on two cores
PLENTY = 10**8  # cents, for a rehearsal whose cap is on answers


def arguments(description: str | None, *, needs_data: bool = True) -> argparse.ArgumentParser:
    """The options that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=needs_data, help="the public data sets (docs/benchmarks.md)")
    parser.add_argument("--seeds", type=int, default=SEEDS, help="runs of each case")
    return parser


def seeds_of(options: argparse.Namespace, at_least: int = 1) -> range:
    return range(1, max(options.seeds, at_least) + 1)


def save(name: str, **results: object) -> None:
    """Print a benchmark's results, and keep them for `benchmarks.board.pages`. A `section` is Markdown."""
    text = json.dumps(json.loads(json.dumps(results, default=lambda each: each.tolist()), parse_float=_short))
    print(results.get("section", text), flush=True)
    (SAVED / f"{name}.json").write_text(f"{text}\n", encoding="utf-8")


def load(name: str) -> dict[str, Any]:
    return json.loads((SAVED / f"{name}.json").read_text(encoding="utf-8"))


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def spread(values: Sequence[float], digits: int = 3) -> str:
    """The mean, and the standard deviation if there is one."""
    middle = f"{mean(values):,.{digits}f}"
    return f"{middle} ± {stdev(values):,.{digits}f}" if len(values) > 1 else middle


def _short(number: str) -> float:
    return round(float(number), 6)
