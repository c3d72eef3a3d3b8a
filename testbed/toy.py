"""The smallest job there can be: is this number even? It lets tests look at the loop alone."""

from collections import Counter

from orchestrator import register_job
from orchestrator.hits.cards import FactCard
from orchestrator.inputs.sections import UserFile
from orchestrator.inputs.tables import read_table
from orchestrator.jobs.base import Job, JobSettings, Outcome
from orchestrator.questions import Ask, Proposal, Question, Summary
from orchestrator.sheets import Sheet
from orchestrator.simulation.crowd import Crowd, Reply


def question(number):
    return Question("tuple", f"number {number}", 10.0, {"number": int(number)})


class ToySettings(JobSettings):
    strategy: str = "in order"
    numbers: UserFile
    known: UserFile | None = None
    votes: int = 1
    batch: int = 12

    @property
    def title(self):
        return "Odd or even"

    def load(self, context):
        return Toy(self)


class Toy(Job):
    def __init__(self, settings):
        self.settings = settings
        self.questions = [question(number) for number in read_table(settings.numbers).column("number")]

    def propose(self, situation):
        have = Counter(answer.question for answer in situation.log.answers) + Counter(situation.open)
        wanted = [
            q for q in self.questions if have[q] < self.settings.votes and q.key not in situation.log.unanswerable
        ]
        asks = [Ask(q, self.settings.votes - have[q]) for q in wanted]
        batch = self.settings.batch
        return Proposal(asks[:batch], self.outcome(situation.log).summary, spares=asks[batch : 2 * batch])

    def card(self, question):
        return FactCard("Is this number even?", [("Number", str(question.detail["number"]))])

    def outcome(self, log):
        lead = Counter()
        for answer in log.answers:
            lead[answer.question] += 2 * answer.value - 1
        labels = [(q.detail["number"], int(lead[q] > 0)) for q in self.questions]
        even = sum(label for _, label in labels)
        return Outcome(Summary(f"{even} even numbers", even), {"labels.csv": Sheet(("id", "label"), labels)})

    def describe(self):
        return {"Numbers": str(len(self.questions))}

    def gold(self):
        numbers = read_table(self.settings.known).column("number") if self.settings.known else []
        return {question(number): 1 - int(number) % 2 for number in numbers}


class ToyCrowd(Crowd):
    """Twelve workers who take turns. Those in `liars` always say yes."""

    def __init__(self, pace=1.0, liars=()):
        self.pace, self.liars = pace, liars

    def arrivals(self, questions):
        first = sum(q.detail["number"] ** 2 // 7 for q in questions)
        return (f"AWORKER{(first + turn) % 12}" for turn in range(12))

    def reply(self, worker, question):
        return Reply(int(worker in self.liars or question.detail["number"] % 2 == 0), question.seconds * self.pace)


register_job("toy", ToySettings, lambda job, settings, seed: ToyCrowd())

if __name__ == "__main__":
    from orchestrator.cli.main import main

    main()
