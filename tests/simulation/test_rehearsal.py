"""A rehearsal buys as a campaign does."""

from dataclasses import replace
from decimal import Decimal
from itertools import count

import pytest

from orchestrator.hits.buyer import Terms
from orchestrator.hits.pricing import Tariff
from orchestrator.money import Fees
from orchestrator.questions import Ask, Proposal, Question, Summary
from orchestrator.simulation.crowd import Crowd, Reply
from orchestrator.simulation.rehearsal import rehearse

TERMS = Terms(Tariff(hourly=1200, hit_seconds=60, top_up_share=Decimal("0.25"), fees=Fees()))


class Endless:
    """Asks sixty new questions of ten seconds in every round."""

    def propose(self, situation):
        asks = [Ask(Question("tuple", f"{situation.round} {n}", 10)) for n in range(60)]
        return Proposal(asks, Summary("", 0))

    def gold(self):
        return {Question("tuple", f"gold {n}", 10): n % 2 for n in range(100)}


class Steady(Crowd):
    def __init__(self, pace=1):
        self.pace = pace

    def arrivals(self, questions):
        return (f"{questions[0].key} worker {n}" for n in count())

    def reply(self, worker, question):
        return Reply(1, self.pace * question.seconds)


def test_without_terms_answers_are_sold_singly_whatever_the_pace():
    played = rehearse(Endless(), Steady(pace=2), 402)
    assert (len(played.log.answers), played.spent, played.rounds) == (100, 400, 2)


def test_on_a_campaigns_terms_a_worker_answers_a_whole_hit_and_gold_takes_its_share():
    played = rehearse(Endless(), Steady(), 10_000, terms=replace(TERMS, gold_share=0.2), max_answers=120)
    answers = played.log.answers
    assert len(answers) == 120
    assert len({answer.worker for answer in answers}) in (20, 21)
    assert sum(answer.question.key.startswith("gold") for answer in answers) == pytest.approx(24, abs=1)


@pytest.mark.parametrize("pace", [1, 1.5, 2])
def test_pay_follows_the_measured_pace_within_the_budget(pace):
    played = rehearse(Endless(), Steady(pace), 2400, terms=TERMS)
    assert 2350 < played.spent <= 2400
    assert sum(answer.seconds for answer in played.log.answers) == pytest.approx(2400 / 0.4, rel=0.05)


def test_carrying_on_keeps_the_measured_pace():
    first = rehearse(Endless(), Steady(2), 10_000, terms=TERMS, max_rounds=1)
    carried_on = rehearse(Endless(), Steady(2), 10_000, terms=TERMS, max_rounds=3, after=first)
    assert carried_on == rehearse(Endless(), Steady(2), 10_000, terms=TERMS, max_rounds=3)
