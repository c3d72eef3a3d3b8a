"""The long version of the fault test: campaigns walk through faults and kills until there have been enough."""

from collections import Counter
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.results import arguments, publish, table
from orchestrator.marketplaces.mturk import client as mturk_client
from testbed.chaos import run_chaos

FIRST_SEED = 1000  # away from those that CI runs
STEPS = 20

SECTION = """## Money under faults

`python -m benchmarks.campaign.faults`

A seeded walk ticks a campaign through real boto3 calls against our market, while simulated workers submit, hold,
abandon and spoil HITs, and an owner pauses, stops and changes the budget. Each walk has five accidents: a restored
state, a copied one, a lost or renamed one, an older market database, and a replaced payroll.
After every step it asks the market itself,
and checks that spent + reserved is within the budget and covers all that the market could still charge, that no HIT or
bonus exists twice, that nothing unconfirmed is recorded as paid, and that no answer is lost. At the end everyone must
be paid and `audit` must be clean. A full disk is imitated by a limit on the size of the tick's files.

{campaigns} campaigns of {steps} ticks came through **{total:,} faults with no violation**.

{table}

With the request token, the reservation or reconciliation taken out, the walk fails. Those tests are
in `tests/campaign/loop/test_chaos.py`.
"""


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=120)
    options = parser.parse_args()
    mturk_client.FIRST_PAUSE = 0  # waiting between retries would prove nothing
    faults: Counter[str] = Counter()
    for campaigns in count(1):
        with TemporaryDirectory() as folder:
            faults += run_chaos(Path(folder), FIRST_SEED + campaigns, STEPS)
        if faults.total() >= options.faults and faults["SIGKILL"] >= options.kills:
            break
    counts = table(["Fault", "Count"], [(kind, f"{number:,}") for kind, number in faults.most_common()])
    section = SECTION.format(campaigns=campaigns, steps=STEPS, total=faults.total(), table=counts)
    publish("faults", section, write=options.write)


if __name__ == "__main__":
    main()
