"""How close `plan` comes, with no ground truth, to what whole campaigns then do on public data."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.results import arguments, publish, table
from orchestrator import Campaign
from orchestrator.inputs.tables import read_table
from orchestrator.questions import Estimate
from orchestrator.reports.forecast import STYLES

SEEDS = (1, 2, 3)
BUDGET = "40.00"
FIGURES = ("found", "precision", "recall", "answers", "rounds", "hours")
SHARES = ("precision", "recall")


@dataclass(frozen=True)
class Case:
    name: str
    job: str
    files: dict[str, str]
    truth: str
    keys: str = ""
    simulation: str = ""
    told: bool = False  # whether `plan` gets the truth too

    def campaign(self, data: Path, folder: Path, seed: int, *, truth: bool) -> Campaign:
        def located(key: str, file: str) -> str:
            return f"{key} = {json.dumps(str(data.resolve() / file))}"

        lines = [f'budget = "{BUDGET}"', f"seed = {seed}", f"[{self.job}]", self.keys]
        lines += [located(key, file) for key, file in self.files.items()]
        if truth:
            lines += ["[simulation]", located("truth", self.truth), self.simulation]
        path = folder / f"seed-{seed}.toml"
        path.write_text("\n".join(lines), encoding="utf-8")
        return Campaign(path)


LEGACY = 'encoding = "cp1252"'
CITIES = (
    "gather",
    {"domain": "cities/cities.csv"},
    "cities/cities.csv",
    'entity = "city"\nattributes = { location = ["continent", "country", "region"] }',
    'popularity = "population"',
)
CASES = (
    Case("Abt-Buy", "match", {"left": "abt_buy/Abt.csv", "right": "abt_buy/Buy.csv"}, "abt_buy/truth.csv", LEGACY),
    Case(
        "Amazon-Google",
        "match",
        {"left": "amazon_google/Amazon.csv", "right": "amazon_google/Google.csv"},
        "amazon_google/truth.csv",
        LEGACY,
    ),
    Case("Chicago childcare", "match", {"left": "chicago_childcare/sites.csv"}, "chicago_childcare/truth.csv"),
    Case(
        "Spouse",
        "label",
        {"items": "spouse/items.csv"},
        "spouse/truth.csv",
        'question = "Does this say that {{ subject }} and {{ object }} are married?"',
    ),
    Case("Cities", *CITIES),
    Case("Cities, truth given to `plan`", *CITIES, told=True),
)


def actual(case: Case, campaign: Campaign) -> dict[str, float]:
    """Run the campaign through the marketplace, and score it against the truth."""
    status, outcome = campaign.run(), campaign.outcome()
    figures = {
        "found": outcome.summary.found,
        "answers": status.answers,
        "rounds": status.rounds,
        "hours": sum(answer.seconds for answer in campaign.log().answers) / 3600,
    }
    if case.job == "gather":
        return figures
    truth = read_table(campaign.settings.simulation.truth)
    if case.job == "label":
        true = {name for name, yes in zip(truth.ids("id"), truth.flags("label"), strict=True) if yes}
        found = {name for name, label, *_ in outcome.sheets["labels.csv"].rows if label}
    else:
        pair = tuple if "right" in case.files else frozenset
        true, found = ({pair(row[:2]) for row in rows} for rows in (truth.rows, outcome.sheets["matches.csv"].rows))
    return figures | {"precision": len(true & found) / max(len(found), 1), "recall": len(true & found) / len(true)}


def compare(case: Case, data: Path) -> Iterator[tuple[str, Estimate, list[float]]]:
    with TemporaryDirectory() as folder:
        forecast = case.campaign(data, Path(folder), 100, truth=case.told).plan().expected
        runs = [actual(case, case.campaign(data, Path(folder), seed, truth=True)) for seed in SEEDS]
    for name in FIGURES:
        if name in runs[0]:
            yield name, forecast.figures[name], [run[name] for run in runs]


def row(name: str, forecast: Estimate, runs: list[float]) -> list[str]:
    style, truly = STYLES[name], mean(runs)
    return [
        name,
        f"{forecast.value:{style}} ({forecast.low:{style}} to {forecast.high:{style}})",
        f"{truly:{style}} ({min(runs):{style}} to {max(runs):{style}})",
        f"{forecast.value - truly:+.2f}" if name in SHARES else f"{forecast.value / truly - 1:+.0%}",
        f"{sum(forecast.low <= run <= forecast.high for run in runs)} of {len(runs)}",
    ]


def section(rows: list[list[str]]) -> str:
    inside = sum(int(row[-1].split()[0]) for row in rows)
    return f"""## Forecasts

`python -m benchmarks.campaign.plan --data DIR`

`plan` forecasts a campaign of ${BUDGET} at the default settings, without the ground truth. The campaign is then
run {len(SEEDS)} times through the embedded marketplace, with the realistic simulated crowd answering from the
truth, and scored against it. Both use the same model of workers, so this measures the error of not knowing the
data, and says nothing of how real workers differ. `plan` fits its rehearsals into a set time, so its figures vary
with the machine.

{table(("Data", "Figure", "Forecast (range)", "Runs: mean (range)", "Error", "Runs in range"), rows)}

{inside} of the {len(rows) * len(SEEDS)} figures fell in the forecast's range. What falls short: precision and
recall are the engine's own estimates on a truth drawn from its own model, so they are furthest off where that
model starts out knowing least. Where rehearsals are shortened, rounds are reckoned from the size of the first. The
length of a list to gather is a guess, so a good forecast for a long list says nothing of a short one.
"""


def main() -> None:
    options = arguments(__doc__).parse_args()
    rows = [[case.name, *row(*figure)] for case in CASES for figure in compare(case, options.data)]
    publish("plan", section(rows), write=options.write)


if __name__ == "__main__":
    main()
