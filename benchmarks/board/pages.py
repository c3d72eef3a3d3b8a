"""Writes the scoreboard, its charts, and the results in the README and the methods pages, from the saved results."""

import re
import textwrap
from pathlib import Path

import numpy as np

from benchmarks.board import figures
from benchmarks.board.charts import Panel, chart
from benchmarks.board.figures import campaigns, line
from benchmarks.board.headlines import headlines
from benchmarks.board.sections import SECTIONS
from benchmarks.results import ROOT, load

DOCS = ROOT / "docs"
METHODS = {
    "crowdgame.md": ("crowdgame.paper", "crowdgame.game"),
    "crowdgather.md": ("gather.paper",),
    "gathering.md": ("gather.remaining", "gather.spellings"),
    "votes.md": ("votes.quality",),
    "simulation.md": ("votes.crowd_fit",),
    "estimates.md": ("estimates.quality",),
}
START, END = "<!-- measured: written by benchmarks.board.pages -->", "<!-- /measured -->"


def match_chart() -> str:
    crowds = {"realistic": "simulated, realistic", "even": "simulated, errs evenly", "recorded": "recorded crowd"}
    panels: dict[str, dict] = {}
    for each in campaigns("match"):
        title = each.data + ", recorded" * (each.crowd == "recorded")
        panels.setdefault(title, {})[crowds[each.crowd]] = line(each.runs)
    legend = [crowds[each] for each in ("recorded", "realistic", "even")]
    return chart("Matching: F1 against spend", legend, [Panel(title, "F1", lines) for title, lines in panels.items()])


def label_chart() -> str:
    panels = [
        Panel(f"{each.data}, {each.who}", each.measure, {"ours": line(each.runs), "baseline": line(each.baseline)})
        for each in campaigns("label")[:4]
    ]
    return chart("Labelling: score against spend", ["ours", "baseline"], panels)


def gather_chart() -> str:
    methods = {"ours": "ours", "plain": "plain lists", "oracle": "oracle"}

    def panel(title: str, found: figures.Yields, dollars: list[int]) -> Panel:
        runs = {name: getattr(found, method) for method, name in methods.items()}
        lines = {name: ([0, *dollars], [0, *np.mean(each, axis=0)]) for name, each in runs.items() if each}
        return Panel(title, "entities", lines)

    panels = [panel("Recorded lists (spend on each)", figures.recorded_lists(), load("gather.recorded")["dollars"])]
    for name, found in figures.yields("gather.quality", "cities").items():
        panels.append(panel(f"{name}, simulated", found, load("gather.quality")["dollars"]))
    return chart("Gathering: entities against spend", list(methods.values()), panels)


def wrapped(markdown: str) -> str:
    """Paragraphs are filled anew, since the figures in them vary in length."""
    blocks = re.split(r"\n{2,}", markdown.strip())
    fill = textwrap.TextWrapper(120, break_long_words=False, break_on_hyphens=False).fill
    return "\n\n".join(block if block[0] in "|#!" else fill(block) for block in blocks)


def insert(path: Path, markdown: str) -> None:
    """Between the page's markers, or if it has none at its end."""
    before, _, rest = path.read_text(encoding="utf-8").partition(START)
    after = rest.partition(END)[2] or "\n"
    path.write_text(f"{before.rstrip()}\n\n{START}\n\n{wrapped(markdown)}\n\n{END}{after}", encoding="utf-8")


def main() -> None:
    page = wrapped("\n\n".join(section() for section in SECTIONS))
    (DOCS / "scoreboard.md").write_text(f"{page}\n", encoding="utf-8")
    for name, draw in {"match": match_chart, "label": label_chart, "gather": gather_chart}.items():
        (DOCS / "images" / f"{name}.svg").write_text(draw(), encoding="utf-8")
    insert(ROOT / "README.md", headlines())
    for name, benchmarks in METHODS.items():
        insert(DOCS / "methods" / name, "\n\n".join(load(each)["section"] for each in benchmarks))


if __name__ == "__main__":
    main()
