"""Link two tables, or find the duplicates in one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.engines.crowdgame.matching.keyword_rules import Keywords, keywords_of, occurrences
from orchestrator.engines.crowdgame.matching.pairs import pair_question
from orchestrator.engines.crowdgame.problem import Labelling
from orchestrator.errors import InputError
from orchestrator.estimates.figures import Figures
from orchestrator.hits.cards import PairCard, Statement
from orchestrator.hits.direction import isolated
from orchestrator.hits.highlighting import KEYWORD
from orchestrator.jobs.base import Context, look_up
from orchestrator.jobs.game import GameJob
from orchestrator.jobs.match.contents import Contents
from orchestrator.jobs.match.preparation import prepare
from orchestrator.jobs.match.results import Matches
from orchestrator.jobs.match.review import review, unreviewed
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.jobs.match.tables import PAIR_COLUMNS, Tables, title
from orchestrator.jobs.reviewing import Review
from orchestrator.questions import NO_ANSWERS, AnswerLog, Estimate, Question, Summary
from orchestrator.sheets import Sheet
from orchestrator.wording import counted

PROMPT = "Do these two records describe the same thing?"
LEFT_OUT = "The recall estimate leaves out matches that never became candidates."


class MatchJob(GameJob):
    id_columns = PAIR_COLUMNS

    def __init__(self, settings: MatchSettings, context: Context) -> None:
        self.tables = Tables(settings, context.once_had)
        self._contents = Contents(settings, self.tables)
        self.problem = prepare(settings, context, self.tables, self._contents)
        self._rules = self.problem.rules(self.problem.known)
        super().__init__(self.problem, settings, context)

    def data(self) -> tuple[str, Sequence[object]]:
        pairs, rules = self.problem, self._rules
        return "", [self.edition, pairs.left, pairs.right, rules.label, rules.text, sorted(rules.own)]

    @property
    def edition(self) -> str:
        return self.tables.edition

    def content(self, question: Question) -> str:
        return " ".join(self.rows()[record] for record in self.problem.records(question))

    def locate(self, question: Question, content: str) -> Question | None:
        return self._contents.locate(question, content)

    def successor(self, question: Question) -> Question | None:
        now = super().successor(question)
        return now if now and self.problem.index(now) is not None else None

    def rows(self) -> Sequence[str]:
        return self._contents.of_records

    def among(self, rows: Sequence[str]) -> bytes:
        return np.isin(np.arange(len(self.tables.ids)), self._contents.records_with(rows)).tobytes()

    def tuple_rows(self) -> Ints:
        return np.stack([self.problem.left, self.problem.right])

    def covered(self, rule: str) -> Ints:
        if (at := self._rules.places.get((rule, 0))) is not None:
            return self._rules.covered(at)
        return Keywords(self.tables.shown).covering([rule], self.problem.left, self.problem.right).covered(0)

    def tuple_card(self, question: Question) -> PairCard:
        left, right = self.problem.records(question)
        shown = zip(self.tables.shown_headings, self.tables.shown.fields, strict=True)
        return PairCard(PROMPT, [(title(heading), cells[left], cells[right]) for heading, cells in shown])

    def example_card(self, rule: str, question: Question) -> PairCard:
        rows = self.tuple_card(question).rows
        cells = [cell for _, *sides in rows for cell in sides]
        return PairCard(PROMPT, rows, {cell: [(*span, KEYWORD) for span in occurrences(rule, cell)] for cell in cells})

    def statement(self, rule: str, label: int) -> Statement:
        one, other = map(isolated, keywords_of(rule))
        opening = f"When one record says “{one}” and the other says “{other}” instead"
        return Statement(opening, "the two are", ("different things", "the same thing"), label, (one, other))

    def review(self, labelling: Labelling, log: AnswerLog) -> Review:
        matches = self._matches(labelling, log)
        return review(log, self.problem, matches, lambda other: self._matches(self.labelling(other, fold=True), other))

    def figures(self, labelling: Labelling, log: AnswerLog) -> Figures:
        return (
            super().figures(labelling, log)
            if log.final
            else unreviewed(log, self.problem, self._matches(labelling, log))
        )

    def estimates(self, figures: Figures) -> Mapping[str, Estimate]:
        recall, reach = figures.recall(), self._comparable
        recall = replace(recall, value=round(recall.value * reach, 4), low=round(recall.low * reach, 4))
        return {"precision": figures.precision(), "recall": recall, "matches": figures.total()}

    def headline(self, labelling: Labelling, log: AnswerLog) -> Summary:
        found = len(self._matches(labelling, log))
        headline = f"{counted(found, 'match', 'matches')} among {counted(self.problem.size, 'candidate pair')}"
        return Summary(headline, found, notes=[LEFT_OUT, *labelling.notes])

    def sheets(self, labelling: Labelling, log: AnswerLog = NO_ANSWERS) -> Mapping[str, Sheet]:
        return self._matches(labelling, log).sheets()

    def ids(self, question: Question) -> tuple[str, ...]:
        return question.detail["left"], question.detail["right"]

    def questions_by_id(self, log: AnswerLog) -> Callable[[Sequence[str]], Question]:
        def question(ids: Sequence[str]) -> Question:
            left, right = sorted(
                look_up(numbers, name, f"{column} {name!r} is no record's id.")
                for column, numbers, name in zip(PAIR_COLUMNS, self.tables.numbers, ids, strict=True)
            )
            if left == right:
                raise InputError(f"{ids[0]!r} is paired with itself. Correct or remove it.")
            return pair_question(self.tables.ids[left], self.tables.ids[right])

        return question

    def personal_on_show(self) -> Sequence[str]:
        return [title(heading) for heading in self.tables.personal if heading in self.tables.shown_headings]

    def describe(self) -> Mapping[str, str]:
        tables = self.tables
        hidden = ", ".join(title(heading) for heading in tables.personal if heading not in tables.shown_headings)
        rows = [f"{len(table):,} in {table.path.name}" for table in (tables.left, tables.right) if table]
        return {
            "task": "link two tables" if tables.right else "find duplicates",
            "records": " and ".join(rows),
            "columns that workers see": ", ".join(map(title, tables.shown_headings)),
            **({"hidden as personal": hidden} if hidden else {}),
            "columns compared": ", ".join(map(title, tables.compared_headings)),
            "candidate pairs": f"{self.problem.size:,}",
            "partners": self.problem.structure,
            "candidate rules": f"{len(self._rules):,}, of which {len(self._rules.own):,} are yours",
            "known pairs": f"{np.count_nonzero(self.problem.known >= 0):,}",
        }

    @cached_property
    def _comparable(self) -> float:
        return self.tables.compared.comparable()

    def _matches(self, labelling: Labelling, log: AnswerLog) -> Matches:
        return Matches(self.tables, self.problem, labelling, log)
