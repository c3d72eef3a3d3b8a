"""Regenerates docs/scoreboard.md by running every benchmark in turn."""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.results import SCOREBOARD

BENCHMARKS = [
    *(
        "match.quality",
        "crowdgame.paper",
        "crowdgame.game",
        "label.quality",
        "label.classes",
        "machines.quality",
        "crowds.grid",
        "estimates.quality",
        "gather.quality",
        "gather.remaining",
        "campaign.prolific",
        "campaign.plan",
    ),
    *("votes.quality", "votes.priors", "votes.flags", "votes.crowd_fit"),
    *("campaign.faults", "campaign.prolific --faults 1000"),
    *("campaign.loop_speed", "campaign.commands_speed", "match.speed", "label.speed", "label.scale", "gather.speed"),
    "campaign.growth_speed",
    *("votes.speed", "market.speed", "campaign.limits_speed"),
]

TITLE = """# Scoreboard

Every measured figure, with its method. `python -m benchmarks.scoreboard --data DIR` regenerates this page, and each
section names the command for its own part. [Benchmarks](benchmarks.md) says where the data is published.

Crowds are **simulated** unless a section says **recorded**, which means real workers' published answers. Nothing here
was run against Amazon's or Prolific's service. ± is a standard deviation. Times are from a machine with two cores.

What falls short, in brief:

- The recorded matching crowd adds nothing to the model.
- In the grid of crowds, some cells score below a plain majority or below no answers.
- Weighted votes lead Dawid-Skene by less than their target, and not at all with the prior held out.
- Plain texts miss their targets for accuracy and for the time to plan a round.
- The published game beats its own halves less clearly than in its paper.
- With the realistic crowd, checks on misspellings miss their target.
- In a large, steep domain the lower bound on what remains can be a tenth of the truth.
- The defaults were developed on these data sets, so no figure is held out unless it says so.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    data = str(parser.parse_args().data)
    SCOREBOARD.write_text(TITLE, encoding="utf-8")
    failed = []
    for benchmark in BENCHMARKS:
        name, *options = benchmark.split()
        command = [sys.executable, "-m", f"benchmarks.{name}", *options, "--data", data, "--write"]
        if subprocess.run(command, check=False).returncode:
            failed.append(benchmark)
    if failed:
        sys.exit(f"These failed, so the scoreboard lacks them: {', '.join(failed)}")


if __name__ == "__main__":
    main()
