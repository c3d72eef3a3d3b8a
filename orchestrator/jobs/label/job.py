"""Label rows of text, or extract a relation between the two mentions in each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path
from textwrap import shorten

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.engines.crowdgame.answers import places
from orchestrator.engines.crowdgame.problem import YES_NO, Labelling, Source
from orchestrator.estimates.figures import Figures
from orchestrator.estimates.population import ReviewPopulation
from orchestrator.hits.cards import Choice, Statement, TextCard
from orchestrator.inputs.personal import is_personal
from orchestrator.jobs.base import Context, look_up
from orchestrator.jobs.game import GameJob
from orchestrator.jobs.label import wording
from orchestrator.jobs.label.coding import Coding, read_codings
from orchestrator.jobs.label.confusion import confusion_sheets, given_up
from orchestrator.jobs.label.inputs.question import QuestionTemplate
from orchestrator.jobs.label.prediction import Predictor, predict
from orchestrator.jobs.label.settings import ROLES, LabelSettings
from orchestrator.jobs.label.shares import share_sheets
from orchestrator.jobs.own_columns import beside
from orchestrator.jobs.reviewing import Review
from orchestrator.questions import NO_ANSWERS, AnswerLog, Estimate, Json, Proposal, Question, Situation, Summary
from orchestrator.sheets import Sheet
from orchestrator.wording import counted

COLUMNS = ("id", "label", "probability", "source")
UNASKED = (
    "no label, as nobody has given one and there is no text or vector to go by. "
    "The estimates count them as guessed from the others' shares."
)


class LabelJob(GameJob):
    """One variable."""

    def __init__(self, settings: LabelSettings, context: Context, coding: Coding | None = None) -> None:
        self._coding = coding = coding or read_codings(settings, context)[0]
        self.items = items = coding.items
        self.variable, self.problem = coding.variable, coding.problem
        self._question, self._decided = coding.question, coding.decided
        self._predict = partial(predict, settings, context)
        self.images = {image.name: image for image in items.images if image}
        self._shown = [settings.text] * any(items.texts) + [*filter(None, [settings.image]), *ROLES * items.relation]
        self._rule_texts = {text: at for at, text in enumerate(self.problem.rule_texts.text)}
        super().__init__(self.problem, settings, context)

    def propose(self, situation: Situation) -> Proposal:
        log = situation.log
        return super().propose(
            replace(situation, log=replace(log, unanswerable=log.unanswerable | given_up(self._coding, log)))
        )

    def data(self) -> tuple[str, Sequence[object]]:
        scheme = self._coding.scheme
        rules = [(rule.text, rule.label) for rule in scheme.rules]
        vectors = self.problem.features.embeddings.sum(axis=1)
        return self.variable.name, [self.edition, vectors, scheme.described, scheme.hints, rules]

    @property
    def edition(self) -> str:
        return self.items.edition

    def content(self, question: Question) -> str:
        return self.items.contents[self._tuple(question)]

    def locate(self, question: Question, content: str) -> Question | None:
        at = self.items.by_content.get(content)
        return None if at is None else self.problem.question(at)

    def scheme(self) -> Sequence[Json]:
        """Each answer covers every variable, so it is of no use once there is another."""
        variables = self.items.variables
        labels = [[each.name, label] for each in variables for label in each.classes]
        return [sorted(each.name for each in variables), *labels]

    def rows(self) -> Sequence[str]:
        return self.items.contents

    def covered(self, rule: str) -> Ints:
        at = self._rule_texts.get(rule)
        return np.zeros(0, np.int64) if at is None else self.problem.rule_texts.covers[[at]].indices

    def tuple_card(self, question: Question, asked: QuestionTemplate | None = None) -> TextCard:
        at = self._tuple(question)
        text, names = self.items.texts[at], dict(zip(ROLES, self.items.names(at), strict=False))
        marks = sorted((start, end) for start, end in self.items.mentions[at].tolist())
        choices = [Choice(self.variable.codes, self.variable.name)] if self.variable.codes else ()
        prompt = (asked or self._question).render(text=text, **names)
        return TextCard(prompt, text, marks, image=self.items.images[at], choices=choices)

    def example_card(self, rule: str, question: Question) -> TextCard:
        return replace(self.tuple_card(question), rule_marks=wording.marks(rule, self.items, self._tuple(question)))

    def statement(self, rule: str, label: Json) -> Statement:
        examples = places(self.problem.index, self._examples(rule, self.covered(rule)))
        return wording.statement(rule, label, self._question, self.items, examples)

    def review(self, labelling: Labelling, log: AnswerLog) -> Review:
        problem = self.problem
        population = ReviewPopulation(labelling.posterior, np.bincount(self.items.tuple_of).astype(float))
        return Review(
            log,
            population,
            lambda other: self.labelling(other, fold=True).posterior,
            problem.question,
            problem.index,
            problem.known,
            problem.classes,
            rows=self.tuple_rows(),
        )

    def estimates(self, figures: Figures) -> Mapping[str, Estimate]:
        estimates = {"accuracy": figures.accuracy()}
        if (yes := self.variable.yes) is not None:
            estimates |= {"precision": figures.precision(yes), "recall": figures.recall(yes)}
            estimates |= {} if self.variable.name else {"share": figures.shares()[yes]}
        return estimates

    def headline(self, labelling: Labelling, log: AnswerLog) -> Summary:
        labels = self._labels(labelling, self._standing(log))
        unasked = labelling.source[self.items.tuple_of] == Source.UNASKED
        missing = int(unasked.sum())
        notes = [*labelling.notes, *[f"{counted(missing, 'item has', 'items have')} {UNASKED}"] * bool(missing)]
        given = labels[~unasked]  # counted by class, they would be taken for shares, which they are not
        found = len(given) if self.variable.yes is None else int((given == self.variable.yes).sum())
        return Summary(f"{counted(len(given), 'item')} labelled", found, notes=notes)

    def sheets(self, labelling: Labelling, log: AnswerLog = NO_ANSWERS) -> Mapping[str, Sheet]:
        labels = [self.problem.classes[at] for at in labelling.posterior.argmax(axis=1).tolist()]
        reserved = ["variable"] if len(self.items.variables) > 1 else []
        return {
            "labels.csv": beside(self._sheet(labelling, self._standing(log)), self.items.own_columns, reserved),
            **confusion_sheets(self._coding, labels, log),
        }

    def estimate_sheets(self, figures: Figures) -> Mapping[str, Sheet]:
        return share_sheets(figures, self.problem.classes, self.items)

    def predict(self, log: AnswerLog, items: Path, vectors: Path | None = None) -> Sheet:
        return self._predict([self.predictor(log)], items, vectors)

    def predictor(self, log: AnswerLog) -> Predictor:
        return self._coding, partial(self._adaptive.predict, log)

    def choices(self, question: Question) -> Mapping[str, Json]:
        classes = self.problem.classes
        return super().choices(question) if classes == YES_NO else {str(value): value for value in classes}

    def ids(self, question: Question) -> tuple[str, ...]:
        return (question.detail["id"],)

    def questions_by_id(self, log: AnswerLog) -> Callable[[Sequence[str]], Question]:
        tuples = dict(zip(self.items.ids, self.items.tuple_of.tolist(), strict=True))
        return lambda ids: self.problem.question(look_up(tuples, ids[0], f"{ids[0]!r} is no id among the items."))

    def longest(self) -> Question | None:
        """Only with a codebook, since any text that is accepted fits by itself."""
        sizes = [len(escape(text).encode()) for text in self.items.texts if self.variable.codes]
        return self.problem.question(sizes.index(max(sizes))) if sizes else None

    def personal_on_show(self) -> Sequence[str]:
        return [name for name in self._shown[:1] if is_personal(name, self.items.texts)]

    def describe(self) -> Mapping[str, str]:
        rows, tuples = len(self.items.ids), self.problem.size
        labels = [code.label for code in self.variable.codes]
        task = "labelling with a codebook" if labels else "yes/no labelling"
        return {
            "task": "relation extraction" if self.items.relation else task,
            **({"classes": f"{len(labels)} ({shorten(', '.join(labels), 200, placeholder=' …')})"} if labels else {}),
            "items": f"{rows:,}" + (f", of which {tuples:,} are distinct" if tuples < rows else ""),
            "columns that workers see": ", ".join(self._shown),
            **(
                {"images": f"{len(self.images):,} different, in {sum(map(bool, self.items.images)):,} items"}
                if self.images
                else {}
            ),
            "first question": self.tuple_card(self.problem.question(0)).prompt,
            "known labels": f"{(self._decided >= 0).sum():,}",
            **({"items with a known pair": f"{np.count_nonzero(self.problem.hints):,}"} if self.items.relation else {}),
            "your own rules": f"{self.problem.rule_texts.own.sum():,}",
        }

    def _tuple(self, question: Question) -> int:
        at = self.problem.index(question)
        assert at is not None  # the books give out no question from another edition
        return at

    def _standing(self, log: AnswerLog) -> Ints:
        """Each row's label in `known`, or -1 where it has none or a review has replaced it."""
        reviewed = places(self.problem.index, log.final)
        return np.where(np.isin(self.items.tuple_of, reviewed), -1, self._decided)

    def _labels(self, labelling: Labelling, decided: Ints) -> Ints:
        """The class of each row of the items."""
        return np.where(decided >= 0, decided, labelling.posterior.argmax(axis=1)[self.items.tuple_of])

    def _sheet(self, labelling: Labelling, decided: Ints) -> Sheet:
        """A copy of a row that the crowd answered counts as inferred. With no codebook, the figures are of "yes"."""
        items, classes, labels = self.items, self.problem.classes, self._labels(labelling, decided)
        shown = np.ones_like(labels) if classes == YES_NO else labels
        probability = np.where(decided >= 0, decided == shown, labelling.posterior[items.tuple_of, shown])
        source = labelling.source[items.tuple_of]
        copy = items.first_row[items.tuple_of] != np.arange(len(source))
        source = np.select([decided >= 0, copy & (source == Source.CROWD)], [Source.OWNER, Source.INFERRED], source)
        agreeing = labelling.tally[items.tuple_of, shown] * ~copy
        others = labelling.tally.sum(axis=1)[items.tuple_of] * ~copy - agreeing
        given = np.where(
            source == Source.UNASKED, np.array(None), [np.array(classes, object)[labels], probability.round(4)]
        )
        cells = *given.tolist(), Source.names(source)
        counts = ("yes_answers", "no_answers") if classes == YES_NO else ("agreeing", "disagreeing")
        return Sheet((*COLUMNS, *counts), list(zip(items.ids, *cells, agreeing.tolist(), others.tolist(), strict=True)))
