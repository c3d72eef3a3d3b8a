"""How close `plan` comes, with no ground truth, to what whole campaigns then do on public data.

Both use the realistic simulated crowd, so this measures the error of not knowing the data, and says nothing of how real
workers differ. `plan` fits its rehearsals into a set time, so its figures vary with the machine.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.results import arguments, save, seeds_of, table
from orchestrator import Campaign
from orchestrator.inputs.tables import read_table
from orchestrator.questions import Estimate
from orchestrator.reports.forecast import STYLES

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
    Case(
        "Spouse",
        "label",
        {"items": "spouse/items.csv"},
        "spouse/truth.csv",
        'question = "Does this say that {{ subject }} and {{ object }} are married?"',
    ),
    Case("Cities", *CITIES),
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
        true, found = ({tuple(row[:2]) for row in rows} for rows in (truth.rows, outcome.sheets["matches.csv"].rows))
    return figures | {"precision": len(true & found) / max(len(found), 1), "recall": len(true & found) / len(true)}


def compare(case: Case, data: Path, seeds: range) -> Iterator[tuple[str, Estimate, list[float]]]:
    with TemporaryDirectory() as folder:
        forecast = case.campaign(data, Path(folder), 100, truth=False).plan().expected
        runs = [actual(case, case.campaign(data, Path(folder), seed, truth=True)) for seed in seeds]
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


def main() -> None:
    options = arguments(__doc__).parse_args()
    figures = [(case.name, *each) for case in CASES for each in compare(case, options.data, seeds_of(options))]
    columns = "Data", "Figure", "Forecast (range)", "Runs: mean (range)", "Error", "Runs in range"
    print(table(columns, ([name, *row(*figure)] for name, *figure in figures)))
    inside = [forecast.low <= run <= forecast.high for *_, forecast, runs in figures for run in runs]
    errors = {
        f"{name} on {data}": forecast.value - mean(runs) for data, name, forecast, runs in figures if name in SHARES
    }
    save("campaign.plan", budget=BUDGET, sets=len(CASES), seeds=options.seeds, inside=inside, errors=errors)


if __name__ == "__main__":
    main()
