"""Link two tables, or find the duplicates in one."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

from orchestrator.engines.crowdgame.adaptive import Adaptive
from orchestrator.engines.crowdgame.estimates import precision_and_recall
from orchestrator.engines.crowdgame.matching.pairs import Pairs
from orchestrator.engines.crowdgame.problem import Labelling, Rules
from orchestrator.hits.cards import Card, PairCard
from orchestrator.jobs.base import Context, Job, Outcome
from orchestrator.jobs.match.preparation import prepare
from orchestrator.jobs.match.results import Matches
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.jobs.match.tables import Tables, title
from orchestrator.questions import AnswerLog, Proposal, Question, Situation, Summary

PROMPT = "Do these two records describe the same thing?"


class MatchJob(Job):
    def __init__(self, settings: MatchSettings, context: Context) -> None:
        self.tables = tables = Tables(settings)
        model, known = prepare(settings, context, tables)
        rules = Rules([], np.zeros(0, np.int64), csr_array((0, len(known)), dtype=bool))
        self.problem = Pairs(tables.ids, tables.compared.lefts, model, known, lambda: rules)
        self.strategy = Adaptive(self.problem, seed=context.seed, votes=context.votes)

    def propose(self, situation: Situation) -> Proposal:
        plan = self.strategy.propose(situation)
        return Proposal(plan.asks, self._summary(plan.labelling), plan.spares)

    def card(self, question: Question) -> Card:
        left, right = self.problem.records(question)
        shown = zip(self.tables.shown_headings, self.tables.shown.fields, strict=True)
        return PairCard(PROMPT, [(title(heading), cells[left], cells[right]) for heading, cells in shown])

    def outcome(self, log: AnswerLog) -> Outcome:
        labelling = self.strategy.labelling(log)
        return Outcome(self._summary(labelling), Matches(self.tables, self.problem, labelling).sheets())

    def describe(self) -> Mapping[str, str]:
        return {"candidate pairs": f"{self.problem.size:,}"}

    def gold(self) -> Mapping[Question, int]:
        known = self.problem.known
        return {self.problem.question(at): int(known[at]) for at in np.flatnonzero(known >= 0).tolist()}

    def _summary(self, labelling: Labelling) -> Summary:
        found = len(Matches(self.tables, self.problem, labelling))
        return Summary(
            f"{found:,} matches among {self.problem.size:,} candidate pairs",
            found,
            precision_and_recall(labelling),
            notes=["The recall estimate leaves out matches that never became candidates."],
        )
