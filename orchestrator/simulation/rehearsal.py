"""A job against a crowd in memory, with no pages and no waiting: quick enough for forecasts and experiments."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass, field, replace
from decimal import Decimal
from itertools import islice

from orchestrator.hits.buyer import Buyer, Order, Progress, Terms
from orchestrator.hits.packer import Draft
from orchestrator.hits.pricing import Tariff, median_paces
from orchestrator.jobs.base import Job
from orchestrator.money import Cents
from orchestrator.questions import (
    KINDS,
    USUAL_PRICES,
    Answer,
    AnswerLog,
    Json,
    Kind,
    Prices,
    Proposal,
    Question,
    Situation,
)
from orchestrator.simulation.crowd import Crowd


@dataclass(frozen=True)
class Rehearsal:
    log: AnswerLog
    spent: float  # cents
    rounds: int
    memory: Json = None  # the engine's
    paces: Mapping[Kind, Sequence[float]] = field(default_factory=dict)  # of the assignments, oldest first


FRESH = Rehearsal(AnswerLog(), 0.0, 0)


def rehearse(
    job: Job,
    crowd: Crowd,
    budget: Cents,
    *,
    prices: Prices = USUAL_PRICES,
    terms: Terms | None = None,
    max_answers: int | None = None,
    max_rounds: int | None = None,
    on_round: Callable[[Situation, Proposal], None] | None = None,
    after: Rehearsal = FRESH,
) -> Rehearsal:
    """Play rounds until a cap is reached or the engine has nothing to ask. Everybody answers at once.

    Answers are sold singly at `prices`. Given a campaign's `terms`, they come in its HITs instead, with gold,
    and pay follows the measured pace. It carries on `after` an earlier rehearsal, whose spend, answers and
    rounds count against the caps.
    """
    terms = terms or Terms(Tariff(0, 0, Decimal(0), prices.fees), one_question_each=True, piece_rates=prices)
    buyer = _MemoryBuyer(terms, job, crowd, budget, max_answers, max_rounds, on_round, after)
    while not buyer.ending() and buyer.place(buyer.next_round()):
        pass
    return buyer.result()


@dataclass
class _MemoryBuyer(Buyer):
    """Its books are lists, and its marketplace is the crowd itself."""

    terms: Terms
    job: Job
    crowd: Crowd
    budget: Cents
    max_answers: int | None
    max_rounds: int | None
    on_round: Callable[[Situation, Proposal], None] | None
    after: InitVar[Rehearsal]

    def __post_init__(self, after: Rehearsal) -> None:
        self._spent, self._rounds, self._memory = after.spent, after.rounds, after.memory
        self._answers, self._unanswerable = list(after.log.answers), set(after.log.unanswerable)
        self._machines = after.log.machines
        self._paces = {kind: list(after.paces.get(kind, ())) for kind in KINDS}
        self._unsettled: list[tuple[Draft, int]] = []  # HITs that await a top-up, and their assignments
        self._answered: defaultdict[str, set[str]] = defaultdict(set)
        for answer in self._answers:
            self._answered[answer.question.key].add(answer.worker)
        self._reprice()

    def place(self, order: Order) -> bool:
        """Have the HITs done and paid for. False if that changed nothing, so that no round can follow."""
        for draft in order.drafts:
            self._fill(draft, order.proposal.fabricators)
        self._reprice()
        if len(self._answers) > len(order.situation.log.answers):
            self._rounds, self._memory = order.situation.round, order.proposal.memory
            return True
        return not order.ending and self._unanswerable != order.situation.log.unanswerable

    def result(self) -> Rehearsal:
        return Rehearsal(self.log(), self._spent, self._rounds, self._memory, self._paces)

    def _fill(self, draft: Draft, barred: Collection[str]) -> None:
        questions = draft.questions
        shut_out = set(barred).union(*self.shut_out(questions).values())
        eligible = (worker for worker in self.crowd.arrivals(questions) if worker not in shut_out)
        workers = list(islice(eligible, draft.slots))
        if len(workers) < draft.slots:
            self.give_up(questions)
        for worker in workers:
            seconds = sum(self._answer(worker, question) for question in questions)
            if rates := self.terms.piece_rates:
                self._spent += sum(map(rates.cost, questions))
            else:
                self._spent += draft.reward + self.terms.tariff.fees.on_reward(draft.reward, draft.slots)
                self._paces[draft.kind].append(seconds / draft.nominal_seconds)
        if draft.timed and not self.terms.piece_rates:
            self._unsettled.append((draft, len(workers)))

    def _answer(self, worker: str, question: Question) -> float:
        """Returns the seconds that it took."""
        reply = self.crowd.reply(worker, question)
        self._answers.append(Answer(question, worker, reply.value, self._rounds + 1, reply.seconds))
        self._answered[question.key].add(worker)
        return reply.seconds

    def _reprice(self) -> None:
        """Take up the measured pace, and top up the HITs that it shows were underpaid."""
        tariff = replace(self.terms.tariff, pace=median_paces(self._paces))
        self.terms = replace(self.terms, tariff=tariff)
        for draft, assignments in self._unsettled:
            if bonus := tariff.top_up(draft.kind, draft.nominal_seconds, draft.reward):
                self._spent = min(self.budget, self._spent + assignments * (bonus + tariff.fees.on_bonus(bonus)))
        self._unsettled = [(draft, count) for draft, count in self._unsettled if draft.kind not in tariff.pace]

    def propose(self, situation: Situation) -> Proposal:
        proposal = self.job.propose(situation)
        if self.on_round:
            self.on_round(situation, proposal)
        return proposal

    def gold(self) -> Mapping[Question, Json]:
        return self.job.gold()

    def double_coded(self) -> Sequence[Question]:
        return self.job.double_coded()

    def render(self, questions: Sequence[Question]) -> str:
        return ""

    def progress(self) -> Progress:
        answers_left = None if self.max_answers is None else max(0, self.max_answers - len(self._answers))
        rounds_left = None if self.max_rounds is None else max(0, self.max_rounds - self._rounds)
        return Progress(self._rounds, self.budget - self._spent, answers_left, rounds_left, self._memory)

    def log(self) -> AnswerLog:
        return AnswerLog(tuple(self._answers), frozenset(self._unanswerable), machines=self._machines)

    def open_questions(self) -> Mapping[Question, int]:
        return {}

    def workers_of(self, questions: Iterable[Question]) -> Mapping[str, Collection[str]]:
        return self._answered

    def workforce(self) -> int:
        return len({answer.worker for answer in self._answers})

    def give_up(self, questions: Sequence[Question]) -> None:
        self._unanswerable.update(question.key for question in questions)

    def supply(self, question: Question, answered: Collection[str]) -> int | None:
        return self.crowd.answers_left(question, answered)
