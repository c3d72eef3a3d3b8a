"""The README's results: the scoreboard's figures, without their spreads."""

from statistics import mean, median

from benchmarks.board import figures
from benchmarks.board.figures import LEVEL_YIELD, PUBLISHED, campaigns, case, ends
from benchmarks.results import load, table


def recorded() -> list[list[str]]:
    match, lists, votes = case("match", "Abt-Buy", "recorded"), figures.recorded_lists(), figures.votes()
    texts = [each for each in campaigns("label") if each.crowd == "recorded"]
    shares = load("estimates.quality")["shares"].values()
    return [
        [
            "Match products (Abt-Buy)",
            f"F1 {match.last('score'):.3f} for ${match.last('dollars'):.0f}",
            f"no answers: {match.unaided:.3f}, so the crowd {figures.crowd_added(match.last('score') - match.unaided)}",
        ],
        [
            "Label book reviews / medical sentences",
            f"F1 {_each(each.last('score') for each in texts)}",
            f"embeddings with active learning: {_each(mean(ends(each.baseline)) for each in texts)}",
        ],
        ["Gather lists from memory", f"{lists.last('ours'):,.0f} names", f"plain lists: {lists.last('plain'):,.0f}"],
        [
            "Weigh votes",
            f"accuracy {votes['ours']:.3f} (prior held out: {votes['held out']:.3f})",
            f"crowd-kit: {votes['crowd-kit']:.3f}",
        ],
        [
            "Estimate a share, two sets",
            f"intervals {_each(each['ours']['width'] for each in shares)} wide",
            f"PPI++: {_each(each['PPI++']['width'] for each in shares)}",
        ],
    ]


def tools() -> list[list[str]]:
    peers, cities = load("match.peers"), figures.yields("gather.quality", "cities")
    sets, texts = list(peers["runs"]), [each for each in campaigns("label") if each.baseline and each.crowd == "even"]
    gains, mild = [each.gain for each in texts], next(iter(cities.values())).over("plain") - 1

    def f1(method: str) -> str:
        return _each(mean(figures.peers(data, method)) for data in sets)

    return [
        [f"Match {' / '.join(sets)}, no labels", f"F1 {f1('unaided')}", f"Splink: {f1('splink')}"],
        [f"The same, {peers['labels']} flawless labels", f"F1 {f1('labelled')}", f"dedupe: {f1('dedupe')}"],
        [
            f"Label texts, {len(texts)} cases, crowd {texts[0].who}",
            f"accuracy {median(gains):+.3f} typically; {min(gains):+.3f} to {max(gains):+.3f}",
            "over embeddings with active learning",
        ],
        [
            "Gather cities, mild / steep popularity",
            f"{_each((each.last('ours') for each in cities.values()), ',.0f')} entities",
            f"plain lists: {_each((each.last('plain') for each in cities.values()), ',.0f')}, so "
            + ("no gain" if abs(mild) < LEVEL_YIELD else f"{mild:+.0%}")
            + " when mild",
        ],
    ]


def papers() -> list[list[str]]:
    rows = []
    for data, (f1, answers) in PUBLISHED.items():
        job = "label" if data == "Spouse" else "match"
        even, realistic = (case(job, data, crowd) for crowd in ("even", "realistic"))
        ours = f"F1 {even.last('score'):.3f} with {even.last('answers'):,.0f} answers"
        ours += f" (realistic crowd: {realistic.last('score'):.3f})"
        rows.append(
            [f"{job.title()} {data}, crowd {even.who}", ours, f"CrowdGame's real crowd: {f1:.3f} with {answers:,}"]
        )
    steep, policies = figures.simulated_domains()["Cities, steep"], load("gather.paper")["steep_cities"].values()
    best = f"CrowdGather's best policy, rerun: {max(map(mean, policies)):,.0f}"
    return [*rows, ["Gather cities, steep popularity", f"{steep.last('ours'):,.0f} entities", best]]


def headlines() -> str:
    rows = [
        *recorded(),
        *(["**Other tools: simulated answers**", "", ""], *tools()),
        *(["**The papers: simulated crowds**", "", ""], *papers()),
    ]
    grid = load("crowds.grid")
    return f"""{table(["Real workers' recorded answers", "Ours", "For comparison"], rows)}

These are means of {load("run")["seeds"]} seeds, on data that the defaults were developed on. The paper's workers
were real and ours simulated, which flatters us. On a grid of awkward crowds, a plain majority of the same answers was
clearly ahead at some point in {grid["outvoted"]} of {grid["cells"]} cases. The
[scoreboard](docs/scoreboard.md) has the methods, the spreads, charts of quality against cost, and the worst cases."""


def _each(values, style: str = ".3f") -> str:
    return " / ".join(format(value, style) for value in values)
