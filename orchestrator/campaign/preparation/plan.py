"""Forecast a campaign by rehearsing it, several times over, against simulated crowds.

A rehearsal spends the budget and then as much again, and notes the engine's own summary before each round.
Where the real number of rounds would take too long, it plays fewer and larger ones, which errs on the poor side.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from math import ceil
from time import monotonic

import numpy as np

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.preparation.opening import first_proposal
from orchestrator.money import to_cents
from orchestrator.questions import AnswerLog, Estimate, Prices, Proposal, Situation, Summary
from orchestrator.reports.forecast import Forecast, Prospect
from orchestrator.simulation.rehearsal import FRESH, rehearse

SECONDS = 30.0  # for all the rehearsals together
MOST_REHEARSALS = 5
PILOT_ROUNDS = 4
SECOND_BUDGET_ROUNDS = 0.25  # as a share of the first budget's rounds
SHARES = (0, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2)  # of the budget: the forecast's rows
REACHED = 0.97  # of a sum; the rest is small change


class _OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class _Trial:
    """One rehearsal: each figure before every round, and at the end."""

    marks: Sequence[dict[str, Estimate]]
    complete: bool
    seconds: float

    @property
    def spent(self) -> float:
        return self.marks[-1]["spent"].value

    def at(self, spent: float, name: str) -> list[float]:
        """A figure's value, low and high once that much is spent."""
        marks = [mark for mark in self.marks if name in mark]
        spends, figures = [mark["spent"].value for mark in marks], [mark[name] for mark in marks]
        parts = zip(*((figure.value, figure.low, figure.high) for figure in figures), strict=True)
        return [float(np.interp(spent, spends, part)) for part in parts]


class Planner:
    def __init__(self, desk: Desk, seconds: float = SECONDS) -> None:
        self._desk, self._settings = desk, desk.settings
        self._budget, self._prices = to_cents(desk.settings.budget), _prices(desk)
        asks = first_proposal(desk).asks
        self._deadline = monotonic() + seconds
        self._round_cost = max(1.0, sum(self._prices.cost(ask.question) * ask.answers for ask in asks))

    def forecast(self) -> Forecast:
        trials, shortened = self._trials()
        horizon = min((trial.spent for trial in trials if not trial.complete), default=2 * self._budget)
        sums = [share * self._budget for share in SHARES if share * self._budget * REACHED <= horizon]
        if len(sums) <= 2 and horizon:
            sums = sorted({*sums, *(horizon * share for share in (0.25, 0.5, 1))})
        most = max(trial.spent for trial in trials)
        ends_early = most < REACHED * sums[-1]
        if ends_early and most < self._budget / 2:
            sums = sorted({most * share for share in SHARES if share < 1} | {self._budget})
        rows = [self._prospect(trials, total) for total in sums]
        notes = self._notes(trials, shortened, horizon, most if ends_early else None)
        return Forecast(self._settings.name, self._settings.money(self._budget), rows, notes)

    def _trials(self) -> tuple[list[_Trial], bool]:
        """The rehearsals, and whether they had fewer rounds than the campaign would.

        A short pilot measures what a round costs in time. It counts only if nothing better is finished.
        """
        cap = self._settings.last_round()
        real = min(self._budget / self._round_cost, np.inf if cap is None else cap)
        pilot = self._rehearse(0, cap if real <= PILOT_ROUNDS else PILOT_ROUNDS)
        seconds_a_round = pilot.seconds / len(pilot.marks) * (1 + SECOND_BUDGET_ROUNDS)
        affordable = max(PILOT_ROUNDS, int((self._deadline - monotonic()) / seconds_a_round / 3))
        trials = [pilot]
        for number in count(1):
            if number > MOST_REHEARSALS or monotonic() + trials[-1].seconds > self._deadline:
                break
            trials.append(self._rehearse(number, cap if real <= affordable else affordable))
        finished = [trial for trial in trials[1:] if trial.complete]
        return (finished, real > affordable) if finished else ([pilot], real > PILOT_ROUNDS)

    def _rehearse(self, number: int, rounds: int | None) -> _Trial:
        settings, job, started = self._settings, self._desk.job, monotonic()
        crowd = self._desk.make_crowd(settings.seed + number)
        stretch = rounds != settings.last_round()
        marks: list[dict[str, Estimate]] = []

        def mark(log: AnswerLog, spent: float, played: int, summary: Summary) -> None:
            plain = {
                "spent": spent,
                "answers": len(log.answers),
                "rounds": self._real_rounds(spent, played) if stretch else played,
                "hours": sum(answer.seconds for answer in log.answers) / 3600,
                "found": summary.found,
            }
            marks.append({name: Estimate(x, x, x) for name, x in plain.items()} | dict(summary.estimates))

        def watch(situation: Situation, proposal: Proposal) -> None:
            mark(situation.log, budget - situation.money_left, situation.round - 1, proposal.summary)
            if monotonic() > self._deadline:
                raise _OutOfTime

        done, complete = FRESH, False
        with suppress(_OutOfTime):
            for budget in (self._budget, 2 * self._budget):
                caps = {"max_answers": settings.max_answers, "max_rounds": rounds}
                done = rehearse(job, crowd, budget, prices=self._prices, on_round=watch, after=done, **caps)
                if rounds:
                    rounds = done.rounds + ceil(rounds * SECOND_BUDGET_ROUNDS)
            mark(done.log, done.spent, done.rounds, job.outcome(done.log).summary)
            complete = True
        return _Trial(marks, complete, monotonic() - started)

    def _real_rounds(self, spent: float, played: int) -> float:
        return max(played, spent / self._round_cost)

    def _prospect(self, trials: Sequence[_Trial], total: float) -> Prospect:
        figures = {}
        for name in trials[0].marks[-1]:
            values, lows, highs = zip(*(t.at(total, name) for t in trials if name in t.marks[-1]), strict=True)
            figures[name] = Estimate(float(np.mean(values)), min(lows), max(highs))
        return Prospect(self._settings.money(round(total)), figures)

    def _notes(self, trials: Sequence[_Trial], shortened: bool, horizon: float, end: float | None) -> list[str]:
        settings, money = self._settings, self._settings.money
        crowd = "a recorded crowd" if settings.simulation.recorded else "simulated workers"
        notes = [f"From {len(trials)} rehearsal(s) with {crowd}. Real workers may do better or worse."]
        if not (settings.simulation.truth or settings.simulation.recorded):
            notes.append(
                "There is no ground truth, so each rehearsal drew a plausible one from the model. "
                "What the model can't see in your data, this forecast can't either."
            )
        if shortened:
            notes.append("To save time they played fewer, larger rounds, which tends to understate the result.")
        if horizon < REACHED * 2 * self._budget:
            notes.append(f"There was time to rehearse only the first {money(round(horizon))}.")
        elif end is not None:
            notes.append(f"They ended by {money(round(end))}, at a cap or with nothing worth asking left.")
        return notes


def _prices(desk: Desk) -> Prices:
    """The tariff's prices, with the gold questions that ride along on tuple checks."""
    prices = desk.settings.tariff().prices()
    share = desk.settings.workers.gold_share if desk.gold else 0
    return replace(prices, per_second={**prices.per_second, "tuple": prices.per_second["tuple"] / (1 - share)})
