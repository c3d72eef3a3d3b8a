"""The buyer of a real campaign, whose facts come from its books and its marketplace."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from random import Random

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.workers.staffing import Staffing
from orchestrator.hits.buyer import Buyer, Progress, Terms
from orchestrator.hits.packer import check_size
from orchestrator.hits.pricing import Tariff
from orchestrator.money import to_cents
from orchestrator.questions import KINDS, AnswerLog, Ask, Json, Proposal, Question, Situation


class CampaignBuyer(Buyer):
    """With no marketplace, as before the start, it has the whole budget and any answer can be had."""

    def __init__(
        self, desk: Desk, tariff: Tariff, marketplace: Marketplace | None = None, staffing: Staffing | None = None
    ) -> None:
        settings = desk.settings
        replay = settings.replay is not None
        gold_share = 0 if replay else settings.workers.gold_share
        few, twice = settings.marketplace.few_workers, bool(getattr(settings.job, "double_code", 0))
        self.terms = Terms(tariff, settings.seed, gold_share, few, replay, double_code=twice)
        self._desk, self._books, self._marketplace = desk, desk.books, marketplace
        self._staffing = staffing if staffing and staffing.members else None

    def propose(self, situation: Situation) -> Proposal:
        """A card that fits in no HIT is refused before the first round, and not when its turn comes."""
        if situation.round == 1 and (longest := self._desk.job.longest()):
            check_size(longest, self.render([longest]))
        proposal = self._desk.job.propose(situation)
        return replace(proposal, asks=[*self._corrected(proposal, situation), *proposal.asks])

    def _corrected(self, proposal: Proposal, situation: Situation) -> list[Ask]:
        """What had answers until its row was corrected is asked again, however sure of it the engine is."""
        if not (fields := self._books.store.get("corrected")):
            return []
        log, earlier = situation.log, self._books.hits.questions(fields).values()
        seen = {each.question for each in log.answers} | {ask.question for ask in proposal.asks}
        seen.update(situation.open, log.final, self._desk.gold)
        again = dict.fromkeys(filter(None, map(self._desk.job.successor, earlier)))
        return [Ask(each) for each in again if each not in seen and each.key not in log.unanswerable]

    def gold(self) -> Mapping[Question, Json]:
        screening = self._books.store.get("screening", {}).get("keys", ())
        return {question: label for question, label in self._desk.gold.items() if question.key not in screening}

    def double_coded(self) -> Sequence[Question]:
        return self._desk.job.double_coded()

    def render(self, questions: Sequence[Question]) -> str:
        """Shuffled, so that a question's place gives away neither gold nor what the model expects."""
        desk = self._desk
        shuffled = Random(f"{desk.settings.seed} {questions[0].key}").sample(questions, len(questions))
        shuffled.sort(key=lambda question: KINDS.index(question.kind))
        named = zip(desk.books.hits.fields(shuffled), shuffled, strict=True)
        return desk.pages.xml([(fields[0], desk.job.card(question)) for fields, question in named])

    def progress(self) -> Progress:
        settings, books, marketplace = self._desk.settings, self._books, self._marketplace
        most_answers, last_round = settings.max_answers, settings.last_round(books.store.get("reopened_at", 0))
        return Progress(
            books.round,
            money_left=marketplace.funding.available() if marketplace else to_cents(settings.budget),
            answers_left=None if most_answers is None else max(0, most_answers - books.hits.answers_ordered()),
            rounds_left=None if last_round is None else max(0, last_round - books.round),
            memory=books.store.get("memory"),
            top_up_money=books.ledger.totals().left if marketplace else to_cents(settings.budget),
        )

    def log(self) -> AnswerLog:
        return self._desk.log()

    def open_questions(self) -> Mapping[Question, int]:
        return self._books.hits.open_questions()

    def workers_of(self, questions: Iterable[Question]) -> Mapping[str, Collection[str]]:
        return self._books.answers.workers_of(questions)

    def workforce(self) -> int:
        return self._books.answers.workforce()

    def give_up(self, questions: Sequence[Question]) -> None:
        if self._staffing:  # it gives the others up once the members' answers are in
            self._staffing.tell_owner()
            shut_out = self.shut_out(questions)
            questions = [each for each in questions if each.authors and self.team() <= shut_out[each.key]]
            if not questions:
                return
        hits = self._books.hits
        with self._books.store.transaction():
            hits.remember(questions)
            hits.give_up(map(hits.field, questions))

    def team(self) -> frozenset[str]:
        return self._staffing.members if self._staffing else frozenset()

    def supply(self, question: Question, answered: Collection[str]) -> int | None:
        return self._marketplace.answers_left(question, answered) if self._marketplace else None
