"""The long fault tests: campaigns walk through faults and kills, on our market and on Prolific's stand-in.

After every step a walk asks the marketplace itself, and checks that spent + reserved is within the budget and covers
all that could still be charged, that no HIT, study or bonus exists twice, and that no answer is lost. At the end
everyone must be paid and `audit` must be clean. A walk ends at its first violation, which is reported.
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.results import arguments, save
from orchestrator.marketplaces.mturk import client as mturk_client
from orchestrator.marketplaces.prolific.api import client as prolific_client
from testbed import chaos, prolific_chaos

FIRST_SEED = 1000  # away from those that CI runs
WALKS = {"market": (chaos.run_chaos, 20, 3), "Prolific": (prolific_chaos.run_chaos, 40, 1)}  # steps, walks a seed


def main() -> None:
    options = arguments(__doc__, needs_data=False).parse_args()
    mturk_client.FIRST_PAUSE = prolific_client.FIRST_PAUSE = 0  # waiting between retries would prove nothing
    results = {}
    for name, (walk, steps, each) in WALKS.items():
        faults, violations, campaigns = Counter[str](), [], each * options.seeds
        for number in range(1, campaigns + 1):
            with TemporaryDirectory() as folder:
                try:
                    faults += walk(Path(folder), FIRST_SEED + number, steps)
                except AssertionError as error:
                    violations.append(f"{name}, seed {FIRST_SEED + number}: {error}")
        results[name] = {"campaigns": campaigns, "faults": faults, "violations": violations}
    save("campaign.faults", **results)


if __name__ == "__main__":
    main()
