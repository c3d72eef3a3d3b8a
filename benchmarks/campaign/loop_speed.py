"""The loop's own cost: a tick over a long history, and a campaign of a million answers."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.campaign.workloads import campaign, command, timed
from benchmarks.results import arguments, save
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


def ticks(folder: Path, history: int) -> dict[str, float]:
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
    return {"assignments": history, "idle": idle, "collecting": median(busy)}


def a_million_answers(folder: Path) -> dict[str, float]:
    api = Campaign(campaign(folder, "match", 30_000, "budget = 50000"))
    api.tick()
    with api.desk() as desk:
        pairs = map(desk.job.problem.question, range(desk.job.problem.size))
        add_history(desk, pairs, 10**6 // PER_HIT + 5, votes=5)
    export, report = ("export", "--out", folder / "out"), ("report", "--out", folder / "report.html")
    commands = {"first export": export, "export": export, "report": report}  # the first has to fit the model
    times = {name: command(*words, api.path) for name, words in commands.items()}
    return times | {"answers": api.status().answers, "status": command("status", api.path)}


def main() -> None:
    arguments(__doc__, needs_data=False).parse_args()
    with TemporaryDirectory() as one, TemporaryDirectory() as other:
        save("campaign.loop_speed", ticks=ticks(Path(one), 100_000), million=a_million_answers(Path(other)))


if __name__ == "__main__":
    main()
