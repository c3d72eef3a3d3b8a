"""Forecast a campaign by rehearsing it, several times over, against simulated crowds.

A rehearsal spends the budget and then as much again, and notes the engine's own summary before each round.
Where the real number of rounds would take too long, it plays fewer and larger ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from math import ceil, inf, sqrt
from time import monotonic

import numpy as np

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.models.consent import token_cap, usual_price
from orchestrator.campaign.preparation.opening import first_proposal, rehearsal_terms
from orchestrator.errors import OrchestratorError
from orchestrator.jobs.gather.job import GatherJob
from orchestrator.money import to_cents
from orchestrator.questions import AnswerLog, Estimate, Opinion, Proposal, Situation, Summary
from orchestrator.reports.forecast import Forecast, ForecastRow
from orchestrator.simulation.gather import Gatherers
from orchestrator.simulation.model import ACCURACY, simulated_answer
from orchestrator.simulation.rehearsal import FRESH, Rehearsal, rehearse
from orchestrator.wording import counted

SECONDS = 7.0  # for loading the data and all the rehearsals together
LEAST_LEFT = 0.4  # the share of those that the rehearsals get, however long loading took
PATIENCE = 4  # times as long for the pilot, since without it there is no forecast
WANTED_REHEARSALS, MOST_REHEARSALS = 3, 5
PILOT_ROUNDS = 4
SECOND_BUDGET_ROUNDS = 0.25  # as a share of the first budget's rounds
SHARES = (0, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2)  # of the budget: the forecast's rows
COUNTS = ("spent", "answers", "rounds", "hours", "found")  # the other figures are estimates
SMALL_CHANGE = 0.05  # the share of a sum that may be left when it counts as spent

Mark = dict[str, Estimate]
"""Every figure, at one moment of a rehearsal."""


class _OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class _Trial:
    """One rehearsal, marked before every round and at the end."""

    marks: Sequence[Mark]
    shortened: bool  # to fewer rounds than the campaign would have
    cut_off: bool  # with money left and more to ask
    seconds: float  # infinite if it ran out of time

    @property
    def spent(self) -> float:
        return self.marks[-1]["spent"].value

    def at(self, spent: float, name: str) -> Estimate:
        """A figure once that much is spent, or at the end if that comes first. A first round counts once begun."""
        marks = [mark for mark in self.marks if name in mark]
        spends = [mark["spent"].value for mark in marks]
        parts = zip(*(mark[name].numbers for mark in marks), strict=True)
        between = [float(np.interp(spent, spends, part)) for part in parts]
        return Estimate(*(max(1.0, each) if name == "rounds" and each else each for each in between))


class Forecaster:
    def __init__(self, desk: Desk, seconds: float = SECONDS) -> None:
        if desk.settings.pay.unpaid:
            raise OrchestratorError("`plan` forecasts what money buys, and this work is unpaid. Try a dry run instead.")
        self._desk, self._settings, started = desk, desk.settings, monotonic()
        self._budget, self._terms = to_cents(desk.settings.budget), rehearsal_terms(desk)
        self._cap = desk.settings.last_round()
        prices = self._terms.tariff.prices()
        first_round = sum(prices.cost(ask.question) * ask.answers for ask in first_proposal(desk).asks)
        self._round_cost = max(first_round, 1)
        self._real_rounds = min(self._budget / self._round_cost, inf if self._cap is None else self._cap)
        self._deadline = max(started + seconds, monotonic() + LEAST_LEFT * seconds)
        self._pilot_deadline = monotonic() + PATIENCE * seconds
        self._most_found = desk.job.most_found

    def forecast(self) -> Forecast:
        trials = self._trials()
        reach = max(trial.spent for trial in trials)
        rows = [self._prospect(trials, total) for total in self._sums(reach, trials[0].cut_off)]
        notes = list(self._notes(trials, reach))
        return Forecast(self._settings.name, self._settings.money(self._budget), rows, notes, self._settings.job_kind)

    def _trials(self) -> list[_Trial]:
        """A short pilot measures how long a round takes. It is all there is if nothing else gets finished."""
        pilot = last = self._rehearse(0, PILOT_ROUNDS)
        seconds_a_round = pilot.seconds / len(pilot.marks) * (1 + SECOND_BUDGET_ROUNDS)
        affordable = int((self._deadline - monotonic()) / WANTED_REHEARSALS / seconds_a_round)
        trials: list[_Trial] = []
        while len(trials) < MOST_REHEARSALS and monotonic() + last.seconds < self._deadline:
            last = self._rehearse(len(trials) + 1, max(affordable, PILOT_ROUNDS))
            trials += [last] if last.seconds < inf else []
        return [pilot, *trials] if not trials or affordable <= PILOT_ROUNDS else trials

    def _rehearse(self, number: int, most_rounds: int) -> _Trial:
        settings, job, started = self._settings, self._desk.job, monotonic()
        crowd = self._desk.make_crowd(settings.seed + number)
        stretch = max(1, self._real_rounds / most_rounds)  # the real rounds that each may stand for
        rounds = most_rounds if stretch > 1 else self._cap
        marks: list[Mark] = []
        if isinstance(crowd, Gatherers) and isinstance(job, GatherJob):
            known = {crowd.world.recognise(entry.mention) for entry in job.engine.known}
            self._most_found = len(set(np.flatnonzero(crowd.world.popularity).tolist()) - known)

        def mark(log: AnswerLog, spent: float, played: int, summary: Summary) -> None:
            real = min(played * stretch, max(played, spent / self._round_cost))
            marks.append(_mark(log, spent, real, summary))

        def watch(now: Situation, proposal: Proposal) -> None:
            mark(now.log, budget - now.money_left, now.round - 1, proposal.summary)
            if monotonic() + (monotonic() - started) / len(marks) > (
                self._deadline if number else self._pilot_deadline
            ):
                raise _OutOfTime

        # A round that stands for several holds no top-up reserves, which would come back between them.
        unreserved = replace(self._terms, tariff=replace(self._terms.tariff, top_up_share=Decimal(0)))
        done = self._opening(number)
        try:
            for budget in (self._budget, 2 * self._budget):
                terms = self._terms if stretch == 1 and budget == self._budget else unreserved
                done = rehearse(
                    job,
                    crowd,
                    budget,
                    terms=terms,
                    max_answers=settings.max_answers,
                    max_rounds=rounds,
                    on_round=watch,
                    after=done,
                )
                cut_off = stretch > 1 and done.rounds == rounds and not _spends(done.spent, budget)
                rounds = rounds and done.rounds + ceil(rounds * SECOND_BUDGET_ROUNDS)
        except _OutOfTime:
            return _Trial(marks, stretch > 1, cut_off=True, seconds=inf)
        mark(done.log, done.spent, done.rounds, job.outcome(done.log).summary)
        return _Trial(marks, stretch > 1, cut_off, monotonic() - started)

    def _opening(self, number: int) -> Rehearsal:
        """Before the first round: the machines' opinions, and what the simulated models' tokens have cost."""
        desk, job, opinions, spent = self._desk, self._desk.job, dict(self._desk.opinions_on_file), 0.0
        for machine in self._settings.models:
            log, left = AnswerLog(machines=dict(opinions)), self._budget - spent
            if not (questions := job.for_machine(log, machine.name, 0, left)):
                continue
            if price := usual_price(desk, machine, questions):
                questions = job.for_machine(log, machine.name, price, left)[: int((token_cap(desk) - spent) / price)]
            crowd = desk.make_crowd(self._settings.seed + number, accuracy=ACCURACY, recorded=None)
            opinions[machine.name] = {each: Opinion(simulated_answer(crowd, each)) for each in questions}
            spent += price * len(questions)
        return replace(FRESH, log=AnswerLog(machines=opinions), spent=ceil(spent))

    def _sums(self, reach: float, cut_off: bool) -> list[float]:
        """Shares of the budget, or of what the rehearsals spent if that is less."""
        sums = [share * self._budget for share in SHARES if _spends(reach, share * self._budget)]
        if self._budget in sums:
            return sums
        return sorted({*(share * reach for share in SHARES if share < 1), reach if cut_off else self._budget})

    def _prospect(self, trials: Sequence[_Trial], total: float) -> ForecastRow:
        names = [name for name in trials[0].marks[-1] if all(name in trial.marks[-1] for trial in trials)]
        figures = {name: _pool([trial.at(total, name) for trial in trials]) for name in names}
        if not (figures["answers"].value or self._settings.machines):
            figures = {name: figures[name] for name in COUNTS}
        caps = {
            "answers": self._settings.max_answers,
            "rounds": self._cap if total <= self._budget else None,
            "found": self._most_found,
            "remaining": max(self._most_found - figures["found"].value, 0),
        }
        for name, cap in caps.items():
            if cap is not None and name in figures:
                figures[name] = Estimate(*(min(part, cap) for part in figures[name].numbers))
        return ForecastRow(self._settings.money(round(total)), figures)

    def _notes(self, trials: Sequence[_Trial], reach: float) -> Iterator[str]:
        simulation, spent = self._settings.simulation, self._settings.money(round(reach))
        crowd = "a recorded crowd" if simulation.recorded else "simulated workers"
        yield f"From {counted(len(trials), 'rehearsal')} with {crowd}. Real workers may do better or worse."
        if len(trials) == 1:
            yield "There was no time for a second, so the counts have no range, and a run may differ widely."
        if not (simulation.truth or simulation.recorded):
            yield (
                "There is no ground truth, so each rehearsal drew a plausible one from the model. "
                "What the model can't see in your data, this forecast can't either."
            )
            if self._settings.job_kind == "gather":
                yield f"It took there to be {self._most_found:,} entities to find, which is only a guess."
        if self._settings.models:
            yield f"Language models were simulated as {ACCURACY:.0%} right, and their tokens are part of each sum."
        if trials[0].shortened:
            yield "To save time they played fewer, larger rounds, which tends to understate the result."
        if trials[0].cut_off:
            yield f"There was time to rehearse only the first {spent}."
        elif not _spends(reach, 2 * self._budget):
            yield f"They ended by {spent}, at a cap or with nothing worth asking left."


def _spends(spent: float, total: float) -> bool:
    return spent >= total * (1 - SMALL_CHANGE)


def _mark(log: AnswerLog, spent: float, rounds: float, summary: Summary) -> Mark:
    hours = sum(answer.seconds for answer in log.answers) / 3600
    exact = zip(COUNTS, (spent, len(log.answers), rounds, hours, summary.found), strict=True)
    return {name: Estimate(value, value, value) for name, value in exact} | dict(summary.estimates)


def _pool(figures: Sequence[Estimate]) -> Estimate:
    """The median, in a range for one more run.

    An estimate brings its own intervals. A count gets two standard deviations either way, on a log scale,
    since the extremes of so few rehearsals would be too narrow.
    """
    values, lows, highs = np.array([figure.numbers for figure in figures]).T
    middle, low, high = np.median(values), np.median(lows), np.median(highs)
    if len(values) > 1 and (lows == highs).all():
        margin = 2 * np.log1p(values).std(ddof=1) * sqrt(1 + 1 / len(values))
        low, high = np.expm1(np.log1p(middle) + np.array([-margin, margin])).clip(0)
    return Estimate(float(middle), float(min(low, values.min())), float(max(high, values.max())))
