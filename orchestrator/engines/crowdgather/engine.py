"""Answers in, questions out: one round of gathering, by any strategy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

import numpy as np

from orchestrator.engines.crowdgather import verification
from orchestrator.engines.crowdgather.aliases import Aliases
from orchestrator.engines.crowdgather.census import Census
from orchestrator.engines.crowdgather.checks import Polls, Vote
from orchestrator.engines.crowdgather.estimators import ESTIMATORS
from orchestrator.engines.crowdgather.listings import OWNER, Entry, Listing
from orchestrator.engines.crowdgather.published import Bandit
from orchestrator.engines.crowdgather.queries import Menu, Query
from orchestrator.engines.crowdgather.survey import Survey
from orchestrator.engines.crowdgather.trust import sloppiness
from orchestrator.questions import AnswerLog, Ask, Json, Proposal, Situation

UNCAPPED_ROUNDS = 25  # with no cap, each round of `adaptive` spends as if this many were left
CHECKING_ROUNDS = 2.75  # a sloppy crowd's lists end this much early, leaving rounds and some money to check them


@dataclass(frozen=True)
class Gatherer:
    menu: Menu
    vote: Vote
    strategy: str = "adaptive"
    known: tuple[Entry, ...] = ()
    aliases: Aliases = field(default_factory=lambda: Aliases({}))
    seed: int = 0
    _read: dict[tuple[str, str], tuple[Json, Listing]] = field(default_factory=dict, init=False, repr=False)

    def census(self, log: AnswerLog) -> Census:
        domain, listings = self.menu.domain, []
        if self.known:
            listings.append(Listing(OWNER, Query(domain.root, len(self.known)), self.known, len(self.known)))
        for answer in log.answers:
            if answer.question.kind == "enumerate":
                key = answer.question.key, answer.worker
                if key not in self._read or self._read[key][0] != answer.value:
                    self._read[key] = answer.value, Listing.read(answer, domain)
                listings.append(self._read[key][1])
        return Census(domain, listings, Polls(log, listings, self.vote), self.aliases)

    def survey(self, log: AnswerLog, pending: Sequence[Query] = ()) -> Survey:
        return Survey(self.census(log), self.menu, self.seed, pending)

    def propose(self, situation: Situation) -> Proposal:
        survey = self.survey(situation.log, _pending(situation))
        summary = survey.summary(situation.prices)
        if self.strategy == "adaptive":
            return Proposal(self.adaptive(survey, situation), summary)
        asks, memory = self.published(survey.census, situation)
        return Proposal(asks, summary, memory=memory)

    def published(self, census: Census, situation: Situation) -> tuple[list[Ask], Json]:
        """One query a round, or under a cap on rounds as many as spend the budget in time."""
        bandit = Bandit(census, self.menu, ESTIMATORS[self.strategy], situation.prices, _pending(situation))
        allowance = situation.money_left / (situation.rounds_left or inf)
        rng = np.random.default_rng([self.seed, situation.round])
        queries = bandit.plan(situation.memory, situation.money_left, allowance, rng)
        return self._asks(queries, situation), bandit.memory

    def adaptive(self, survey: Survey, situation: Situation) -> list[Ask]:
        """The checks that beat the best list for the money, then lists for an even part of what is left."""
        prices, money = situation.prices, float(situation.money_left)
        least_cost = money / situation.answers_left if situation.answers_left else 0.0
        best = next(survey.planner(prices, least_cost).choices(inf), None)
        going_rate = best.gain / best.cost if best else 0.0

        barred = situation.log.unanswerable | {question.key for question in situation.open}
        rated = [
            (worth / max(prices.cost(ask.question), least_cost), ask)
            for worth, ask in verification.worthwhile(survey.census, self.menu.fields, barred)
        ]
        checks = [ask for rate, ask in sorted(rated, key=lambda pair: -pair[0]) if rate > going_rate]
        money -= sum(max(prices.cost(ask.question), least_cost) * ask.answers for ask in checks)

        rounds = situation.rounds_left or UNCAPPED_ROUNDS
        early = CHECKING_ROUNDS * sloppiness(survey.census.slips) if situation.log.answers else 0
        allowance = money / max(rounds - min(early, rounds / 2), 1)
        queries: list[Query] = []
        for choice in survey.planner(prices, least_cost).choices(money):
            if queries and allowance < choice.cost / 2:
                break
            queries.append(choice.query)
            allowance -= choice.cost
        if best and not (checks or queries):
            queries = [best.query]
        return checks + self._asks(queries, situation)

    def _asks(self, queries: Sequence[Query], situation: Situation) -> list[Ask]:
        return [Ask(self.menu.question(query, f"{situation.round}.{at}")) for at, query in enumerate(queries, 1)]


def _pending(situation: Situation) -> list[Query]:
    return [Query.of(question) for question, count in situation.open.items() if question.kind == "enumerate" and count]
