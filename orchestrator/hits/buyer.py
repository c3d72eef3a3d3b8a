"""How a round is bought. A campaign and a rehearsal differ only in their books and their marketplace."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Literal

from orchestrator.hits.gold import mix_in_gold
from orchestrator.hits.packer import Draft, Packer
from orchestrator.hits.pricing import NOTIONAL_HOURLY, Tariff
from orchestrator.questions import AnswerLog, Ask, Json, Prices, Proposal, Question, Situation

Ending = Literal["budget", "max_answers", "max_rounds", "nothing_left", "stopped"]

LONGEST_ANSWER_HOURS = 0.25


@dataclass(frozen=True)
class Terms:
    """What work costs, and how HITs are made up."""

    tariff: Tariff
    seed: int = 0
    gold_share: float = 0.0  # of the tuple checks
    few_workers: bool = False  # so a HIT must not shut out most of those seen so far
    one_question_each: bool = False
    piece_rates: Prices | None = None  # for experiments: each answer costs this, whatever the tariff says
    double_code: bool = False  # whether the job's double-coded questions are bought


@dataclass(frozen=True)
class Progress:
    """How far a campaign has come."""

    rounds: int
    money_left: float  # whole cents, except at piece rates
    answers_left: int | None  # None: no cap
    rounds_left: int | None
    memory: Json = None  # the engine's
    top_up_money: float = inf  # as in `Packer`


@dataclass(frozen=True)
class Order:
    """The next round's HITs, or why there are none."""

    situation: Situation
    proposal: Proposal
    drafts: Sequence[Draft]
    ending: Ending | None


class Buyer(ABC):
    """Decides what to buy. Subclasses supply the facts, and whoever takes an order places it."""

    terms: Terms

    def ending(self) -> Ending | None:
        """The cap that rules out another round, whatever the engine might propose."""
        progress = self.progress()
        if progress.rounds_left == 0 or progress.answers_left == 0:
            return self._cap_reached() or "max_rounds"
        return None

    def next_round(self) -> Order:
        """If nothing that the engine asks for can be had, it is told so and proposes again."""
        while True:
            situation = self.situation()
            proposal = self.propose(situation)
            asks = self.obtainable(self._with_double_coding(proposal.asks, situation))
            if asks or self.log().unanswerable == situation.log.unanswerable:
                break
        if share := self.terms.gold_share:
            asks = mix_in_gold(asks, self.gold(), situation, share, self.terms.seed, self.workforce())
        drafts = self.pack(asks, self.obtainable(proposal.spares))
        return Order(situation, proposal, drafts, None if drafts else self._why_nothing_was_bought(asks, situation))

    def situation(self) -> Situation:
        progress, terms = self.progress(), self.terms
        money = progress.money_left
        if not (terms.tariff.hourly or terms.piece_rates) and progress.answers_left is not None:
            # Unpaid work is capped by answers alone, so the engine gets enough for the longest of them.
            money = progress.answers_left * NOTIONAL_HOURLY * LONGEST_ANSWER_HOURS
        return Situation(
            self.log(),
            self.terms.piece_rates or self.terms.tariff.prices(),
            money_left=int(money),
            answers_left=progress.answers_left,
            round=progress.rounds + 1,
            rounds_left=progress.rounds_left,
            open=self.open_questions(),
            memory=progress.memory,
        )

    def obtainable(self, asks: Sequence[Ask]) -> list[Ask]:
        """The asks, less what a recorded crowd or a small team can't supply. That is given up, free."""
        answered = self.shut_out([ask.question for ask in asks])
        team = self.team()
        awaited = self.open_questions() if team else {}
        obtainable, exhausted = [], []
        for ask in asks:
            done = answered.get(ask.question.key, ())
            free = max(0, len(team.difference(done)) - awaited.get(ask.question, 0))
            left = free if team else self.supply(ask.question, done)
            if left is not None and left < ask.answers:
                exhausted.append(ask.question)
                ask = replace(ask, answers=left)
            if ask.answers:
                obtainable.append(ask)
        if exhausted:
            self.give_up(exhausted)
        return obtainable

    def pack(self, asks: Sequence[Ask], spares: Sequence[Ask] = ()) -> list[Draft]:
        """The HITs that the caps allow."""
        terms, progress = self.terms, self.progress()
        packer = Packer(
            terms.tariff,
            self.render,
            progress.money_left,
            answers=inf if progress.answers_left is None else progress.answers_left,
            answered=self.shut_out([ask.question for ask in (*asks, *spares)]),
            most_shut_out=self.workforce() // 2 if terms.few_workers else inf,
            one_question_each=terms.one_question_each,
            piece_rates=terms.piece_rates,
            team=self.team(),
            top_up_money=progress.top_up_money,
        )
        asked = {ask.question for ask in asks}
        return packer.pack(asks, (spare for spare in spares if spare.question not in asked))

    def shut_out(self, questions: Sequence[Question]) -> dict[str, set[str]]:
        """Who may not answer each question, by its key: its authors, and those who have answered it."""
        answered = self.workers_of(questions)
        return {question.key: {*answered.get(question.key, ()), *question.authors} for question in questions}

    def _with_double_coding(self, asks: Sequence[Ask], situation: Situation) -> list[Ask]:
        """First come the answers that the double-coded questions still lack, whatever the engine thinks of them."""
        if not self.terms.double_code:
            return list(asks)
        chosen = [question for question in self.double_coded() if question.key not in situation.log.unanswerable]
        answered, wanted = self.workers_of(chosen), {ask.question: ask.answers for ask in asks}
        lacking = {q: 2 - len(answered.get(q.key, ())) - situation.open.get(q, 0) for q in chosen}
        first = [Ask(q, max(count, wanted.get(q, 0))) for q, count in lacking.items() if count > 0]
        return [*first, *(ask for ask in asks if lacking.get(ask.question, 0) <= 0)]

    def _why_nothing_was_bought(self, asks: Sequence[Ask], situation: Situation) -> Ending:
        if not asks:
            return self._cap_reached() or "nothing_left"
        room = situation.answers_left
        return "max_answers" if room is not None and room < asks[0].answers else "budget"

    def _cap_reached(self) -> Ending | None:
        progress, tariff = self.progress(), self.terms.tariff
        if progress.answers_left == 0:
            return "max_answers"
        return "budget" if progress.rounds and progress.money_left < tariff.reward(tariff.hit_seconds) else None

    # The job

    @abstractmethod
    def propose(self, situation: Situation) -> Proposal: ...

    @abstractmethod
    def gold(self) -> Mapping[Question, Json]:
        """The known answers that may be mixed into HITs."""

    @abstractmethod
    def double_coded(self) -> Sequence[Question]:
        """The questions that go to two people, for agreement."""

    @abstractmethod
    def render(self, questions: Sequence[Question]) -> str:
        """A HIT's page."""

    # The books

    @abstractmethod
    def progress(self) -> Progress: ...

    @abstractmethod
    def log(self) -> AnswerLog: ...

    @abstractmethod
    def open_questions(self) -> Mapping[Question, int]:
        """How many answers each question is waiting for."""

    @abstractmethod
    def workers_of(self, questions: Iterable[Question]) -> Mapping[str, Collection[str]]:
        """Who has answered each question, by its key."""

    @abstractmethod
    def workforce(self) -> int:
        """How many workers have taken part, and still may."""

    @abstractmethod
    def give_up(self, questions: Sequence[Question]) -> None:
        """Note that these questions are unanswerable."""

    # The marketplace

    def team(self) -> frozenset[str]:
        """Who is there to take HITs. Empty: anybody may turn up."""
        return frozenset()

    @abstractmethod
    def supply(self, question: Question, answered: Collection[str]) -> int | None:
        """How many more answers can be had. None: as many as we like."""
