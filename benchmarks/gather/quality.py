"""Gathering: entities per dollar against the paper's policies, clean results from a realistic crowd, and estimates."""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.gather.spellings import measure as measure_spellings
from benchmarks.results import arguments, publish, spread, table
from orchestrator import Campaign
from orchestrator.engines.crowdgather.domain import Node
from orchestrator.engines.crowdgather.published import estimators
from orchestrator.engines.crowdgather.queries import PAPER_SHAPES, Shape
from orchestrator.inputs.tables import read_table
from orchestrator.simulation.gather import Knowledge
from orchestrator.simulation.rehearsal import rehearse
from orchestrator.simulation.worlds import World
from testbed.gather_baselines import BASELINES, NO_FEE, Trial, Unwatched, oracle
from testbed.gather_domains import EVENTBRITE, PEOPLE, RECIPES, Case, cities, some_cities, sparse

BUDGET, ROUNDS, SEEDS = 10_000, 25, 5
SPARSE = range(100, 106)  # of the family; those below 100 are for development
COMMAND = "`python -m benchmarks.gather.quality --data DIR --only {} --seeds {}`"


class Run:
    """One rehearsal of `adaptive`, scored against the truth."""

    def __init__(
        self, case: Case, seed: int, accuracy: float | None = 1, prices: str = "paper", guesses: float = 0
    ) -> None:
        job = case.job(seed, prices=prices)
        crowd = case.crowd(job, seed, accuracy)
        crowd.knowledge = Knowledge(guesses=guesses)
        log = rehearse(Unwatched(job.engine), crowd, BUDGET, prices=NO_FEE, max_rounds=ROUNDS).log
        richness, self.world = job.engine.richness(log), crowd.world
        exported = richness.entity_set.mentions(range(len(richness.entity_set.entities)))
        self.good = len(set(map(self.world.recognise, exported)) - {None})
        self.precision = self.good / len(exported)
        self.spelled = mean(bool(self.world.named(mention)) for mention in exported)
        self.checks = sum(answer.question.kind == "tuple" for answer in log.answers)
        self.on_ratings = sum(NO_FEE.cost(each.question) for each in log.answers if each.question.kind == "glance")


def entities(cases: Sequence[Case], seeds: range) -> str:
    rows, shares, margins = [], [], []
    for case in cases:
        runs = [Run(case, seed) for seed in seeds]
        ours = mean(run.good for run in runs)
        theirs = {
            name: mean(BASELINES[name](Trial(runs[0].world, BUDGET, seed)) for seed in seeds)
            for name in ("Root only", "gs-chao", "Oracle")
        }
        shares.append(ours / theirs["Oracle"])
        margins.append(ours / max(theirs["Root only"], theirs["gs-chao"]) - 1)
        figures = [spread([run.good for run in runs], 0), *(f"{found:,.0f}" for found in theirs.values())]
        rows.append([case.name, *figures, f"{shares[-1]:.1%}", f"{margins[-1]:+.1%}"])
    return f"""## Gathering: entities for $100

{COMMAND.format("entities", len(seeds))}. A simulated, flawless crowd, the paper's prices, no fee,
and means over the seeds. `adaptive` has 25 rounds; the others ask one query a round, with no cap.
The oracle is greedy on expected
new entities per dollar, and knows every popularity but no draw. All domains but the cities are generated
(`testbed/gather_domains.py`).

{table(["Domain", "`adaptive`", "Root only", "`gs-chao`", "Oracle", "Of the oracle", "Over the better baseline"], rows)}

`adaptive` gets {mean(shares):.1%} of the oracle on average and {min(shares):.1%} at worst.
Against the better of root-only and `gs-chao` its worst result is {min(margins):+.1%}.
It is furthest from the oracle where most places are empty.
"""


def sparse_domains(cases: Sequence[Case], seeds: range) -> str:
    rows, shares = [], []
    for case in cases:
        crowds = [[Run(case, seed, guesses=guesses) for seed in seeds] for guesses in (0, 1)]
        best = mean(oracle(Trial(crowds[0][0].world, BUDGET, seed)) for seed in seeds)
        shares.append([mean(run.good for run in runs) / best for runs in crowds])
        spent = (f"{mean(run.on_ratings for run in runs) / 100:.2f}" for runs in crowds)
        rows.append([case.name, f"{best:,.0f}", *(f"{share:.1%}" for share in shares[-1]), *spent])
    columns = ["Domain", "Oracle", "Of the oracle", "If raters guess", "On ratings, $", "If raters guess, $"]
    (usual, guessing), (worst, worst_guessing) = np.mean(shares, 0), np.min(shares, 0)
    return f"""## Gathering: sparse domains

{COMMAND.format("sparse", len(seeds))}. $100, as above. Each domain has a few
thousand entities of steep popularity, in 120 to 320 countries of very uneven size. The generated ones played no part in
the design. The simulated crowd's lists are flawless, and its [ratings of places](gather.md#dry-runs)
are noisy, or else random.

{table(columns, rows)}

`adaptive` gets {usual:.1%} of the oracle on average and {worst:.1%} at worst; the aim is 85% at worst.
If raters guess, it gets {guessing:.1%} and {worst_guessing:.1%}.
"""


def policies(cases: Sequence[Case], seeds: range) -> str:
    worlds = [case.crowd(case.job(0), 0).world for case in cases]
    rows = [
        [name, *(spread([policy(Trial(world, BUDGET, seed)) for seed in seeds], 0) for world in worlds)]
        for name, policy in BASELINES.items()
    ]
    errors = [
        [*shape, *(" / ".join(f"{error:.2f}" for error in _errors(world, shape)) for world in worlds)]
        for shape in PAPER_SHAPES
    ]
    names = [case.name for case in cases]
    return f"""## Gathering: the paper's policies and estimators

{COMMAND.format("policies", len(seeds))}. Entities for $100 from a simulated, flawless crowd, at the paper's prices.
GSExact looks at the draws before it chooses. The paper's own data could not be found; on it, the paper has
1,213 (GSNewR), 1,575 (GSExact) and 913 (root only) for Eventbrite, and 322 (GSChao) and 592 (GSExact) for People.

{table(["Policy", *names], rows)}

The estimators' mean absolute relative error, as in the paper's Tables 1 and 3: Chao92Shen / HwangShen / NewRegr. Ten
queries are run at each of the ten fullest top-level nodes, and each from the second on is forecast from those before.

{table(["k", "l", *names], errors)}
"""


def _errors(world: World, shape: Shape) -> np.ndarray:
    nodes = sorted(world.domain.children(world.domain.root), key=lambda node: -len(world.inside(node)))[:10]
    return np.mean([error for seed, node in enumerate(nodes) for error in _errors_at(world, node, shape, seed)], 0)


def _errors_at(world: World, node: Node, shape: Shape, seed: int) -> list[list[float]]:
    trial, errors = Trial(world, BUDGET, seed), []
    for _ in range(10):
        counts = tuple(sorted(trial.mentions[trial.mentions > 0].tolist()))
        drawn = trial.draw(trial.pool(node, shape), shape.k)
        new = np.sum(trial.mentions[drawn] == 0)
        if counts:
            forecasts = [estimators.gain(each, counts, *shape)[0] for each in estimators.ESTIMATORS.values()]
            errors.append([abs(forecast - new) / max(new, 1) for forecast in forecasts])
        trial.take(node, shape, drawn)
    return errors


def realistic(cases: Sequence[tuple[Case, str]], seeds: range) -> str:
    rows = []
    for case, prices in cases:
        runs = [Run(case, seed, None, prices) for seed in seeds]
        flawless = Run(case, 0, 1, prices).good
        rows.append(
            [
                case.name,
                prices,
                spread([100 * run.precision for run in runs], 1),
                f"{100 * mean(run.spelled for run in runs):.1f}",
                spread([run.good for run in runs], 0),
                f"{mean(run.good for run in runs) / flawless:.0%}",
                f"{mean(run.checks for run in runs):.0f}",
            ]
        )
    columns = ["Domain", "Prices", "Real and distinct, %", "Spelled rightly, %", "Entities", "Of flawless", "Votes"]
    return f"""## Gathering: a realistic crowd

{COMMAND.format("realistic", len(seeds))}. $100, no fee and 25 rounds, against one flawless run. The crowd is
simulated, and its rates of slips are [assumed](gather.md#dry-runs). A row of `entities.csv` is real if it is in the
right place and within two edits of a true name, and distinct if no other row is the same entity. A name that only one
worker gave keeps that worker's typo, which is what "spelled rightly" also counts against it.

{table(columns, rows)}

The aim is 97% real and distinct, with 70% as many entities as a flawless crowd gives. Rows under either figure fall
short of it. What gets through is mostly a lone invention or wrong attribute,
which only checking every entity would find.
"""


def spellings(data: Path, seeds: range) -> str:
    crowds = {"Checks by flawless voters": 1, "Checks by voters at 0.9": 0.9, "Checks by the realistic crowd": None}
    results = [measure_spellings(data, seed, crowds) for seed in seeds]
    rows = [
        [name, *(spread(column, 1) for column in (np.array([r[name] for r in results]) * [100, 100, 1, 1]).T)]
        for name in results[0]
    ]
    return f"""## Gathering: real misspellings

{COMMAND.format("spellings", len(seeds))}. The 2,182 corrections of animal names from SNAFU
(Zemla, Cao, Mueller and Austerweil, 2020).
Each correct name is given by three workers and each typo once, in lists of 20, in a random order for each seed.
The voters are simulated, and have up to $100 and 10 rounds. A typo that ends under another typo counts as wrong. Some
corrections are synonyms ("swine" for "pig"), which nothing here finds. The thresholds were set with this file in view.
The aim with checks is 88%. The realistic voters fall short of it, since they miss nearly half of the true yeses.

{table(["", "Right name, %", "Wrong name, %", "Correct names joined", "Spent, $"], rows)}
"""


def campaigns(cases: Sequence[Case], folder: Path, seeds: range) -> str:
    rows = []
    for case in cases:
        for strategy, some in [("adaptive", seeds), ("gs-chao", seeds[:1])]:
            found, spent = zip(*(_campaign(case, strategy, seed, folder) for seed in some), strict=True)
            rows.append([case.name, f"`{strategy}`", len(some), spread(found, 0), spread(spent, 2)])
    return f"""## Gathering: whole campaigns on the cities

{COMMAND.format("campaigns", len(seeds))}. From the campaign file to `entities.csv`, through boto3, the embedded
marketplace and the rendered pages: $100, the paper's prices, no fee, a simulated flawless crowd and 25 rounds.

{table(["Domain", "Strategy", "Seeds", "Entities", "Spent, $"], rows)}
"""


def _campaign(case: Case, strategy: str, seed: int, folder: Path) -> tuple[int, float]:
    path, truth = folder / f"{case.popularity}-{strategy}-{seed}.toml", json.dumps(str(case.truth.resolve()))
    path.write_text(f"""name = "{path.stem}"
budget = "100.00"
max_rounds = {ROUNDS}
seed = {seed}
marketplace = {{ fee_percent = 0 }}
simulation = {{ truth = {truth}, popularity = "{case.popularity}", accuracy = 1 }}
[gather]
entity = "city"
domain = {truth}
attributes = {{ location = {json.dumps(case.attributes["location"])} }}
prices = "paper"
strategy = "{strategy}"
""")
    campaign, out = Campaign(path), folder / path.stem
    campaign.run()
    campaign.export(out)
    paid = read_table(out / "ledger.csv").numbers("amount")
    return len(read_table(out / "entities.csv")), sum(paid)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=["entities", "sparse", "policies", "realistic", "spellings", "campaigns"]
    )
    parser.add_argument("--seeds", type=int, default=SEEDS)
    options = parser.parse_args()
    if options.data is None:
        parser.error("--data is required")
    with TemporaryDirectory() as temporary:
        folder, real, seeds = Path(temporary), cities(options.data), range(options.seeds)
        made = {recipe.name: recipe.write(folder) for recipe in RECIPES}
        sloppy = [*real, made["Flat"], made["Three attributes, dense"], made[PEOPLE.name]]
        timed = [real[1], made["Small enough to exhaust"]]
        sections = {
            "entities": lambda: entities([*real, *made.values()], seeds),
            "sparse": lambda: sparse_domains(
                [*(sparse(folder, number) for number in SPARSE), some_cities(options.data, folder, 2)], seeds
            ),
            "policies": lambda: policies([real[1], made[EVENTBRITE.name], made[PEOPLE.name]], seeds),
            "realistic": lambda: realistic([*product(sloppy, ["paper"]), *product(timed, ["time"])], seeds),
            "spellings": lambda: spellings(options.data, seeds),
            "campaigns": lambda: campaigns(real, folder, seeds),
        }
        for name in options.only or sections:
            publish(f"gather-{name}", sections[name](), write=options.write)


if __name__ == "__main__":
    main()
