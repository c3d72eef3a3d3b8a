"""The scoreboard's text. Every figure, and every word that depends on one, comes from the saved results."""

from statistics import mean, median

from benchmarks.board import figures
from benchmarks.board.figures import LEVEL, LEVEL_YIELD, PUBLISHED, campaigns, ends, standing
from benchmarks.campaign.commands_speed import MAIN
from benchmarks.peers.environments import version
from benchmarks.results import load, spread, table


def opening() -> str:
    run = load("run")
    return f"""# Scoreboard

`python -m benchmarks.scoreboard --data DIR` regenerates this page. It took {run["minutes"]["wall"]:.0f} minutes on
{run["machine"]}.
To stay that quick it runs only **{run["seeds"]} seeds** a case, so small gaps can be luck; `--seeds` raises that. ± is
a standard deviation over seeds. [Benchmarks](benchmarks.md) has the data's sources and each part's command.

A **recorded** crowd is real workers' published answers, replayed. All others are simulated: the **realistic** one is
[fitted to recorded workers](methods/simulation.md), and one that is "90% right" errs evenly and independently, which is
kinder than people are. Nothing here was run with live workers. The defaults were developed on these data sets, so no
figure is held out unless it says so. Prices are $12 an hour and a 20% fee, unless stated."""


def recorded() -> str:
    match, votes, estimates = figures.case("match", "Abt-Buy", "recorded"), figures.votes(), load("estimates.quality")
    lists, gathered, sets = figures.recorded_lists(), load("gather.recorded"), load("votes.quality")["accuracy"]
    rows = [
        [
            f"Match Abt-Buy's recorded pairs, up to {match.allowed:,} answers",
            f"F1 {spread(ends(match.runs))} with {match.last('answers'):,.0f} answers",
            f"no answers: {match.unaided:.3f}",
        ],
        *(
            [
                f"Label `{each.data}`, up to {each.allowed:,} answers",
                f"F1 {spread(ends(each.runs))} with {each.last('answers'):,.0f} answers",
                f"[baseline](#labelling): {spread(ends(each.baseline))}",
            ]
            for each in campaigns("label")
            if each.crowd == "recorded"
        ),
        [
            f"Gather {len(gathered['categories'])} categories from memory, ${gathered['dollars'][-1]} each",
            f"{spread(lists.runs('ours'), 0)} names",
            f"plain lists of {gathered['length']}: {spread(lists.runs('plain'), 0)}",
        ],
        [
            f"Vote on {len(sets)} sets, all answers, one run",
            f"accuracy {votes['ours']:.3f}; {votes['held out']:.3f} with its prior held out",
            f"crowd-kit {version('crowd-kit')}'s Dawid-Skene: {votes['crowd-kit']:.3f}; "
            f"majority: {votes['majority']:.3f}",
        ],
        *(
            [
                f"Share of yes in `{name}` from {estimates['labels']} true labels, {estimates['draws']} draws",
                f"90% interval {each['ours']['width']:.3f} wide, held {each['ours']['held']:.0%}",
                f"PPI++: {each['PPI++']['width']:.3f}, held {each['PPI++']['held']:.0%}; "
                f"labels alone: {each['labels alone']['width']:.3f}",
            ]
            for name, each in estimates["shares"].items()
        ),
    ]
    taught, held = estimates["taught"], estimates["held"]
    return f"""## Recorded crowds

{table(["Job", "Ours", "Beside it, in the same run"], rows)}

The matching crowd {figures.crowd_added(match.last("score") - match.unaided)}. Against Dawid-Skene our vote is
{standing([ours - peer for _, peer, ours in sets.values()])} of [the sets](methods/votes.md), where level is within
{LEVEL}. A seed changes the choice of questions, and not the
recorded answers. The lists are drawn with replacement from people who saw no exclude list, and typos count as names.

The workers of `cause` read the question otherwise than its owner. After {taught["answers"]:,} of their answers,
{estimates["labels"]} true labels take F1 from {taught["before"]:.3f} to {spread(taught["after"])}, and the worst of its
90% intervals held in {taught["held"]:.0%} of {estimates["refits"]} reviews. With the predictions fixed, over
[{estimates["campaigns"]} campaigns](methods/estimates.md), the intervals held {mean(held):.0%} of the time, and the
worst {min(held):.0%}."""


def matching() -> str:
    rows = [
        [
            *(each.data, each.who, f"{each.unaided:.3f}", spread(ends(each.runs))),
            *(f"{each.last('answers'):,.0f} of {each.allowed:,}", f"${each.last('dollars'):,.0f}", _published(each)),
        ]
        for each in campaigns("match")
        if each.crowd != "recorded"
    ]
    labels, methods = load("match.peers")["labels"], ("splink", "labelled", "dedupe")
    beside = [[data, *(spread(figures.peers(data, each)) for each in methods)] for data in load("match.peers")["runs"]]
    columns = [f"Splink {version('splink')}, no labels", f"Ours, {labels} labels"]
    return f"""## Matching

![F1 against spend, for each data set and crowd](images/match.svg)

F1 of the exported matches against all true pairs, in at most {load("match.quality")["rounds"]} rounds. A chart follows
one campaign as it spends. The product sets' accuracies are those of the CrowdGame paper's workers, who were real.
[The paper's method](methods/crowdgame.md) is replicated too.

{table(["Data", "Simulated crowd", "No answers", "F1", "Answers", "Cost", "The paper"], rows)}

With no crowd, dedupe and our review each choose {labels} pairs for a flawless labeller. The peers get cleaned fields, a
model number taken from each product's name, and the threshold that turns out best. We get the raw files and our
defaults. Splink needs no labels, so compare it with "No answers" above; free text such as Abt-Buy's is not its aim.

{table(["F1", *columns, f"dedupe {version('dedupe')}, {labels} labels"], beside)}"""


def labelling() -> str:
    cases = [each for each in campaigns("label") if each.crowd != "recorded"]
    rows = [
        [
            each.data if each.data == "Spouse" else f"`{each.data}`" + " with ChatGPT" * bool(each.machine),
            *(each.who, f"{each.allowed:,}", f"{each.measure} {spread(ends(each.runs))}"),
            spread(ends(each.baseline)) if each.baseline else "",
            f"ChatGPT alone: {each.machine:.3f}" if each.machine else _published(each, "the paper: "),
        ]
        for each in cases
    ]
    gains = [each.gain for each in cases if each.baseline]
    return f"""## Labelling

![Score against spend, ours and the baseline's](images/label.svg)

Scores over all items, asked or not, in {load("label.quality")["rounds"]} rounds. The baseline is the script that a
competent user would write: the same embeddings, logistic regression, margin sampling and one answer an item, from the
same crowd. ChatGPT's labels are recorded (Ziems et al., 2024), and both methods get them. Of these {len(gains)} cases
ours is {standing(gains)}, with a median gain of {median(gains):+.3f}.

{table(["Data", "Simulated crowd", "Answers allowed", "Ours", "Baseline", "Also"], rows)}"""


def gathering() -> str:
    saved, domains = load("gather.quality"), figures.simulated_domains()
    gains = sorted(each.over("plain") - 1 for each in domains.values())
    hardest = min(domains, key=lambda name: domains[name].over("oracle"))
    realistic = {
        name: f"{spread([good for good, _ in runs], 0)} ({mean(good / rows for good, rows in runs):.0%} of rows)"
        for name, runs in saved["realistic"].items()
    }
    rows = [
        [name, *(spread(domains[name].runs(each), 0) for each in ("ours", "plain", "oracle")), realistic.get(name, "")]
        for name in dict.fromkeys([*saved["cities"], hardest])
    ]
    return f"""## Gathering

![Entities against spend, ours and those of plain lists](images/gather.svg)

Exported rows that are real and distinct, for ${saved["dollars"][-1]}, from a flawless simulated crowd,
at the CrowdGather paper's prices
with no fee, in {saved["rounds"]} rounds. Plain lists always ask for any entity at all. The oracle knows every entity's
popularity. A city's is its population (mild) or the square of that (steep). [The paper's
policies](methods/crowdgather.md) are replicated too, and the estimates of what remains are
[checked](methods/gathering.md).

{table(["Domain", "Ours", "Plain lists", "Oracle", "Ours, realistic crowd"], rows)}

Of {len(domains)} domains, most of them generated and steep, ours is {standing(gains, LEVEL_YIELD)} against plain lists,
where level is within {LEVEL_YIELD:.0%}. The gain runs from {gains[0]:+.0%} to {gains[-1]:+.0%}, with a median of
{median(gains):+.0%}. It gets {mean(each.over("oracle") for each in domains.values()):.0%} of the oracle's yield on
average, and {domains[hardest].over("oracle"):.0%} at worst, on "{hardest}"."""


def worst_case() -> str:
    grid, plan = load("crowds.grid"), load("campaign.plan")
    rows = [
        [each["cell"], f"{each['answers']:,.0f}", *(f"{each[name]:.3f}" for name in ("ours", "majority", "unaided"))]
        for each in grid["worst"]
    ]
    false, (alone, majority) = grid["false_yeses"], grid["margins"]
    most, wrongest = max(false, key=false.get), max(plan["errors"], key=lambda name: abs(plan["errors"][name]))
    return f"""## The worst case

A grid crosses small jobs with crowds, recorded and simulated, that lean, guess, spam or share their errors. A
percentage is the share of true items. Each cell is scored at three points of {grid["rounds"]} rounds. Of
{grid["cells"]} cells, **{grid["outvoted"]} fall more than {majority} under a plain majority** of the same answers at
some point, and **{grid["harmed"]} more than {alone} under buying no answers**; {grid["at_the_end"]} do either at the
end. The worst cells, each at its worst point:

{table(["Job: crowd", "Answers", "Our F1", "Majority", "No answers"], rows)}

In {len(false)} more cells nothing is true, and the worst ("{most}") ends with {false[most][0]:.0f} false yeses, against
the majority's {false[most][1]:.0f}. Answers alone can't show that a whole crowd leans one way;
that takes your own labels.

Given no truth, `plan` forecast ${plan["budget"]} campaigns on {plan["sets"]} public sets. With the realistic crowd,
{sum(plan["inside"])} of the runs' {len(plan["inside"])} figures fell in its ranges. Its worst error in precision or
recall was {plan["errors"][wrongest]:+.2f}, for {wrongest}."""


def money() -> str:
    walks, killed = load("campaign.faults").values(), load("market.speed")["killed"]
    faults, kills = (
        sum(sum(each["faults"].values()) for each in walks),
        sum(each["faults"].get("SIGKILL", 0) for each in walks),
    )
    violations = [violation for each in walks for violation in each["violations"]]
    verdict = f"**{len(violations)} broke a rule** ({'; '.join(violations)})" if violations else "None broke a rule"
    return f"""## Money under faults

On our market and on a stand-in for Prolific, {sum(each["campaigns"] for each in walks)} seeded campaigns met
{faults:,} faults ({kills} of them SIGKILL; also lost replies, full disks and restored backups).
The rules are never to overspend,
misstate a charge, publish or pay twice, or lose an answer. {verdict}.
The market was killed {killed["kills"]} times under {killed["workers"]}
workers, and lost {killed["lost"]} of {killed["acknowledged"]:,} acknowledged assignments, with
{killed["over_assigned"]} HITs over-assigned."""


def speed() -> str:
    commands, loop, market = load("campaign.commands_speed"), load("campaign.loop_speed"), load("market.speed")
    (usual, large), million, ticks = commands["sizes"], loop["million"], loop["ticks"]
    rows = [
        [job, *(" / ".join(f"{size[name]:.1f}" for size in sizes) for name in MAIN)]
        for job, sizes in commands["times"].items()
    ]
    ours, *turkle = market["rates"].values()
    return f"""## Speed

Processor seconds for the whole command, from one run on generated data: {usual[0]:,} rows and ${usual[1]} /
{large[0]:,} rows and ${large[1]}. `check` prepares the data for the others, and `run` includes its simulated workers.

{table(["Job", *(f"`{name}`" for name in MAIN)], rows)}

`--help` takes {commands["help"]:.2f} s, and an idle `tick` after {ticks["assignments"]:,} assignments
{ticks["idle"]:.2f} s.
With {million["answers"]:,} answers, `status` takes {million["status"]:.1f} s, `export`
{million["export"]:.1f} s and `report` {million["report"]:.1f} s. If answers have come since the model was last fitted,
`export` takes {million["first export"]:.0f} s.
With {market["workers"]} scripted
workers on the same cores for {market["seconds"]:g} s, the market completes {spread(ours, 0)} assignments a second, and
Turkle {version("turkle")} at its best {spread(max(turkle, key=mean), 0)}."""


def _published(case: figures.Campaigns, prefix: str = "") -> str:
    if case.crowd != "even" or case.data not in PUBLISHED:
        return ""
    return "{}{:.3f} with {:,} answers".format(prefix, *PUBLISHED[case.data])


SECTIONS = opening, recorded, matching, labelling, gathering, worst_case, money, speed
