"""Answers in, questions out: one round of gathering, by any strategy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

import numpy as np

from orchestrator.collector import collector_paused
from orchestrator.engines.crowdgather.adaptive import scouting, verification
from orchestrator.engines.crowdgather.adaptive.gains import ExpectedGains
from orchestrator.engines.crowdgather.adaptive.outlook import Outlook
from orchestrator.engines.crowdgather.adaptive.planner import Planner
from orchestrator.engines.crowdgather.glances import ratings
from orchestrator.engines.crowdgather.published.bandit import Bandit
from orchestrator.engines.crowdgather.published.estimators import ESTIMATORS
from orchestrator.engines.crowdgather.queries import Query, QuerySpace
from orchestrator.engines.crowdgather.resolution.aliases import Aliases
from orchestrator.engines.crowdgather.resolution.checks import CheckVotes, Vote
from orchestrator.engines.crowdgather.resolution.entities import EntitySet
from orchestrator.engines.crowdgather.resolution.trust import sloppiness
from orchestrator.engines.crowdgather.responses import OWNER, SEEDS, Entry, Response
from orchestrator.engines.crowdgather.richness.estimate import RichnessEstimate
from orchestrator.engines.crowdgather.summary import summarise
from orchestrator.questions import AnswerLog, Ask, Json, Prices, Proposal, Situation, Summary

UNCAPPED_ROUNDS = 25  # with no cap, each round of `adaptive` spends as if this many were left
# In a structured domain, lists are better aimed once the first lists, or the ratings, are in. So with more rounds
# left than these, such a round spends less than its even part.
FIRST_ROUNDS, RATING_ROUNDS = 12, 5
CHECKING_ROUNDS = 2.75  # a sloppy crowd's lists end this much early, leaving rounds and some money to check them


@dataclass(frozen=True)
class Gatherer:
    query_space: QuerySpace
    vote: Vote
    strategy: str = "adaptive"
    known: tuple[Entry, ...] = ()
    aliases: Aliases = field(default_factory=lambda: Aliases({}))
    seed: int = 0
    seeds: tuple[Entry, ...] = ()  # a starting list, to be verified
    _read: dict[tuple[str, str], tuple[Json, Response]] = field(default_factory=dict, init=False, repr=False)

    def entity_set(self, log: AnswerLog) -> EntitySet:
        domain, fields, responses = self.query_space.domain, self.query_space.fields, []
        for giver, entries in (OWNER, self.known), (SEEDS, self.seeds):
            if entries:
                responses.append(Response(giver, Query(domain.root, len(entries)), entries, len(entries)))
        for answer in log.answers:
            if answer.question.kind == "enumerate":
                key = answer.question.key, answer.worker
                if key not in self._read or self._read[key][0] != answer.value:
                    self._read[key] = answer.value, Response.read(answer, domain, fields)
                responses.append(self._read[key][1])
        return EntitySet(domain, responses, CheckVotes(log, responses, self.vote), self.aliases, fields)

    def richness(self, log: AnswerLog) -> RichnessEstimate:
        return RichnessEstimate(self.entity_set(log), self.seed)

    def expected_gains(self, log: AnswerLog, pending: Sequence[Query] = ()) -> ExpectedGains:
        return ExpectedGains(self.richness(log), self.query_space, pending, ratings(log))

    @collector_paused()
    def propose(self, situation: Situation) -> Proposal:
        expected_gains = self.expected_gains(situation.log, _pending(situation))
        summary = summarise(expected_gains, situation.prices)
        if self.strategy == "adaptive":
            return self.adaptive(expected_gains, situation, summary)
        asks, memory = self.published(expected_gains.richness.entity_set, situation)
        return Proposal(asks, summary, memory=memory)

    def published(self, entity_set: EntitySet, situation: Situation) -> tuple[list[Ask], Json]:
        """One query a round, or under a cap on rounds as many as spend the budget in time."""
        bandit = Bandit(entity_set, self.query_space, ESTIMATORS[self.strategy], situation.prices, _pending(situation))
        allowance = situation.money_left / (situation.rounds_left or inf)
        rng = np.random.default_rng([self.seed, situation.round])
        queries = bandit.plan(situation.memory, situation.money_left, allowance, rng)
        return self._asks(queries, situation), bandit.memory

    def adaptive(self, expected_gains: ExpectedGains, situation: Situation, summary: Summary) -> Proposal:
        """The checks and ratings that beat lists for the money, then lists for an even part of what is left."""
        entity_set = expected_gains.richness.entity_set
        prices, money = situation.prices, float(situation.money_left)
        least_cost = money / situation.answers_left if situation.answers_left else 0.0
        best = next(Planner(expected_gains, prices, least_cost).choices(inf), None)
        best_rate = best.rate if best else 0.0

        barred = situation.log.unanswerable | {question.key for question in situation.open}
        per_second = best_rate * prices.per_second["tuple"]
        rated = [
            (value / max(prices.cost(ask.question), least_cost), ask)
            for value, ask in verification.worthwhile(entity_set, self.query_space.fields, barred, per_second)
        ]
        checks = [ask for rate, ask in sorted(rated, key=lambda pair: -pair[0]) if rate > best_rate]
        money -= _cost(checks, prices, least_cost)
        outlook = Outlook(expected_gains, prices, least_cost, money)
        glances = scouting.worthwhile(expected_gains, outlook, situation, least_cost)
        money -= _cost(glances, prices, least_cost)

        rounds = situation.rounds_left or UNCAPPED_ROUNDS
        early = CHECKING_ROUNDS * sloppiness(entity_set.error_rate) if situation.log.answers else 0
        allowance = money / max(rounds - min(early, rounds / 2), 1)
        if expected_gains.sizes and (glances or not situation.log.answers):
            allowance *= min(1, (RATING_ROUNDS if glances else FIRST_ROUNDS) / rounds)
        queries: list[Query] = []
        for choice in outlook.choices(rating=bool(glances)):
            if (queries or glances) and allowance < choice.cost / 2:
                break
            if choice.cost <= money:
                queries.append(choice.query)
                allowance, money = allowance - choice.cost, money - choice.cost
        if best and not (checks or glances or queries):
            queries = [best.query]
        asks = checks + glances + self._asks(queries, situation)
        caught = (situation.memory or {}) | entity_set.fabricators
        return Proposal(asks, summary, memory=caught or None, fabricators=caught)

    def _asks(self, queries: Sequence[Query], situation: Situation) -> list[Ask]:
        return [Ask(self.query_space.question(query, f"{situation.round}.{at}")) for at, query in enumerate(queries, 1)]


def _cost(asks: Sequence[Ask], prices: Prices, least_cost: float) -> float:
    return sum(max(prices.cost(ask.question), least_cost) * ask.answers for ask in asks)


def _pending(situation: Situation) -> list[Query]:
    return [Query.of(question) for question, count in situation.open.items() if question.kind == "enumerate" and count]
