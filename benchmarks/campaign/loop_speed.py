"""The loop's own cost: answers a second through boto3, a tick over a long history, and a million answers."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.campaign.workloads import campaign, command, machine, timed
from benchmarks.results import arguments, publish, table
from orchestrator import Campaign
from orchestrator.campaign.desk import Desk
from orchestrator.campaign.records import Assignment
from orchestrator.campaign.storage.ledger import Payment
from orchestrator.questions import Question
from testbed.toy import question
from testbed.world import World

REPEATS = 5
PER_HIT = 18
FORM = (
    '<QuestionFormAnswers xmlns="http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2005-10-01/'
    'QuestionFormAnswers.xsd">{}</QuestionFormAnswers>'
)
ANSWER = "<Answer><QuestionIdentifier>{}</QuestionIdentifier><FreeText>{}</FreeText></Answer>"

SECTION = """## The loop

`python -m benchmarks.campaign.loop_speed` ({machine})

The rate is for a simulated `[match]` campaign on generated papers, through boto3, the market and the workers' pages,
less the time spent preparing and planning. Long histories are written straight into the campaign's database, by the
code that records live assignments. Ticks are the median of {repeats}, with a round of HITs open on loopback.
A tick that plans a round also reads every answer, since the engine needs them. A campaign keeps its last fit, so
`export` and `report` need a new one only while answers are still coming in.

{table}
"""


def add_history(desk: Desk, questions: Iterable[Question], assignments: int, votes: int = 1) -> None:
    """Record that many finished and paid assignments, `votes` to a HIT."""
    books, supply = desk.books, iter(questions)
    with books.store.transaction():
        for number in range(assignments // votes):
            asked = list(islice(supply, PER_HIT))
            books.hits.remember(asked)
            fields = " ".join(map(books.hits.field, asked))
            terms = {"seconds": 180, "expected_seconds": 180, "slots": votes, "reward": 60, "fee": 12, "timed": True}
            hit = books.hits.add("", round=0, attempt=0, fields=fields, kind="tuple", created_at=0, **terms)
            for vote in range(votes):
                worker = f"AHISTORY{(number * votes + vote) % 500}"
                values = (desk.crowd.reply(worker, each).value for each in asked)
                form = FORM.format("".join(map(ANSWER.format, hit.fields, values)))
                name = f"OLD{number}X{vote}"
                books.answers.record(hit, Assignment(name, worker, "Approved", 180, 2e9, form))
                books.ledger.promise(Payment(name, name, worker, "reward", 60, 12, "paid"))
            books.hits.update(hit, state="settled", hit_id=f"OLD{number}")


def answers_a_second(folder: Path) -> list[tuple[str, str]]:
    api = Campaign(campaign(folder, "match", 3_000, "budget = 5000\nmax_answers = 30000\nmax_rounds = 10"))
    api.path.write_text(api.path.read_text().replace("[match]", '[match]\nstrategy = "paper"'))
    with api.desk() as desk:
        job = desk.job
    thinking = 0.0

    def off_the_clock(method):
        def call(*arguments):
            nonlocal thinking
            results = []
            thinking += timed(lambda: results.append(method(*arguments)))
            return results[0]

        return call

    job.propose, job.outcome = off_the_clock(job.propose), off_the_clock(job.outcome)
    with patch.object(Desk, "job", job):
        seconds = timed(api.run)
    answers = api.status().answers
    return [(f"Answers a second, over {answers:,}", f"{answers / (seconds - thinking):,.0f}")]


def ticks(folder: Path, history: int) -> list[tuple[str, str]]:
    with World(folder, numbers=600, budget="100000", toy={"batch": 600}) as world:
        world.tick()
        with world.desk() as desk:
            add_history(desk, map(question, range(1000, 10**7)), history)
        idle = median(command("tick", world.path, module="testbed.toy") for _ in range(REPEATS))
        busy = []
        for number in range(REPEATS):
            for hit in world.open_ids()[:10]:
                world.do(f"AWORKER{number}", hit)
            busy.append(timed(world.tick))
    return [
        (f"After {history:,} assignments: an idle `tick` with 100 HITs open, whole process", f"{idle:.2f} s"),
        (f"After {history:,} assignments: a tick that collects and pays 10 more, in process", f"{median(busy):.3f} s"),
    ]


def a_million_answers(folder: Path) -> list[tuple[str, str]]:
    api = Campaign(campaign(folder, "match", 30_000, "budget = 50000"))
    api.tick()
    with api.desk() as desk:
        pairs = map(desk.job.problem.question, range(desk.job.problem.size))
        add_history(desk, pairs, 10**6 // PER_HIT + 5, votes=5)
    export, report = ("export", "--out", folder / "out"), ("report", "--out", folder / "report.html")
    commands = {"`status`": ("status",), "`export` with a new fit": export, "`export`": export, "`report`": report}
    answers = api.status().answers
    return [
        (f"{name} at {answers:,} answers, whole process", f"{command(*words, api.path):.2f} s")
        for name, words in commands.items()
    ]


def main() -> None:
    options = arguments(__doc__).parse_args()
    rows = []
    for part, *more in ((answers_a_second,), (ticks, 1_000), (ticks, 100_000), (a_million_answers,)):
        with TemporaryDirectory() as folder:
            rows += part(Path(folder), *more)
        print(rows[-1], flush=True)
    section = SECTION.format(machine=machine(), repeats=REPEATS, table=table(["", "Measured"], rows))
    publish("loop_speed", section, write=options.write)


if __name__ == "__main__":
    main()
