"""Label rows of text, or extract a relation between the two mentions in each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.labelling.texts import RuleTexts
from orchestrator.engines.crowdgame.problem import YES_NO, Labelling, Source
from orchestrator.estimates.figures import Figures
from orchestrator.estimates.population import Population
from orchestrator.hits.cards import Statement, TextCard
from orchestrator.inputs.personal import is_personal
from orchestrator.jobs.base import Context, look_up
from orchestrator.jobs.game import GameJob
from orchestrator.jobs.label import wording
from orchestrator.jobs.label.items import ROLES, Items
from orchestrator.jobs.label.known import read_known
from orchestrator.jobs.label.own_rules import read_rules
from orchestrator.jobs.label.preparation import Scheme, prepare
from orchestrator.jobs.label.question import QuestionTemplate
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.jobs.label.shares import share_sheets
from orchestrator.jobs.reviewing import Review
from orchestrator.questions import NO_ANSWERS, AnswerLog, Estimate, Json, Question, Summary
from orchestrator.sheets import Sheet

COLUMNS = ("id", "label", "probability", "source", "yes_answers", "no_answers")
UNASKED = (
    "{:,} item(s) have no label, as nobody has answered on them and they have no text or vectors to go by. "
    "The estimates count them as guessed from the others' shares."
)


class LabelJob(GameJob):
    def __init__(self, settings: LabelSettings, context: Context) -> None:
        self.items = items = Items(settings, context.cache)
        self._question = QuestionTemplate(settings.question, (*ROLES, "text") if items.relation else ("text",))
        self._decided, hints = read_known(items, settings)
        rules = read_rules(items, settings.rules)
        scheme = Scheme(self._question.words, items.pooled(self._decided), rules=rules, hints=hints)
        (self.problem,) = prepare(settings, context, items, [scheme])
        if context.replay:
            self.problem.rule_texts = RuleTexts.none(self.problem.size)
        self.images = {image.name: image for image in items.images if image}
        self._shown = [settings.text] * any(items.texts) + [*filter(None, [settings.image]), *ROLES * items.relation]
        self._rule_texts = {text: at for at, text in enumerate(self.problem.rule_texts.text)}
        super().__init__(self.problem, settings, context)

    def covered(self, rule: str) -> Ints:
        at = self._rule_texts.get(rule)
        return np.zeros(0, np.int64) if at is None else self.problem.rule_texts.covers[[at]].indices

    def tuple_card(self, question: Question) -> TextCard:
        at = self.problem.index(question)
        assert at is not None  # a campaign is bound to its items
        text, names = self.items.texts[at], dict(zip(ROLES, self.items.names(at), strict=False))
        marks = sorted((start, end) for start, end in self.items.mentions[at].tolist())
        return TextCard(self._question.render(text=text, **names), text, marks, image=self.items.images[at])

    def example_card(self, rule: str, question: Question) -> TextCard:
        at = self.problem.index(question)
        assert at is not None
        return replace(self.tuple_card(question), rule_marks=wording.marks(rule, self.items, at))

    def statement(self, rule: str, label: int) -> Statement:
        examples = [at for at in map(self.problem.index, self._examples(rule, self.covered(rule))) if at is not None]
        return wording.statement(rule, label, self._question, self.items, examples)

    def review(self, labelling: Labelling, log: AnswerLog) -> Review:
        problem = self.problem
        population = Population(labelling.posterior, np.bincount(self.items.tuple_of).astype(float))
        return Review(
            log,
            population,
            lambda other: self.strategy.labelling(other).posterior,
            problem.question,
            problem.index,
            problem.known,
            problem.classes,
        )

    def estimates(self, figures: Figures) -> Mapping[str, Estimate]:
        estimates = {"accuracy": figures.accuracy()}
        if self.problem.classes == YES_NO:
            estimates |= {"precision": figures.precision(), "recall": figures.recall(), "share": figures.shares()[1]}
        return estimates

    def headline(self, labelling: Labelling, log: AnswerLog) -> Summary:
        probability = self._probability(labelling, self._standing(log))
        unasked = labelling.source[self.items.tuple_of] == Source.UNASKED
        found, notes = int((probability[~unasked] > 0.5).sum()), [UNASKED.format(unasked.sum())] * bool(unasked.any())
        return Summary(f"{found:,} of {len(probability):,} items labelled yes", found, notes=[*labelling.notes, *notes])

    def sheets(self, labelling: Labelling, log: AnswerLog = NO_ANSWERS) -> Mapping[str, Sheet]:
        return {"labels.csv": Sheet(COLUMNS, list(self._rows(labelling, self._standing(log))))}

    def estimate_sheets(self, figures: Figures) -> Mapping[str, Sheet]:
        return share_sheets(figures, self.problem.classes, self.items)

    def choices(self, question: Question) -> Mapping[str, Json]:
        classes = self.problem.classes
        return super().choices(question) if classes == YES_NO else {str(value): value for value in classes}

    def ids(self, question: Question) -> tuple[str, ...]:
        return (question.detail["id"],)

    def questions_by_id(self, log: AnswerLog) -> Callable[[Sequence[str]], Question]:
        tuples = dict(zip(self.items.ids, self.items.tuple_of.tolist(), strict=True))
        return lambda ids: self.problem.question(look_up(tuples, ids[0], f"{ids[0]!r} is no id among the items."))

    def personal_on_show(self) -> Sequence[str]:
        return [name for name in self._shown[:1] if is_personal(name, self.items.texts)]

    def describe(self) -> Mapping[str, str]:
        rows, tuples = len(self.items.ids), self.problem.size
        return {
            "task": "relation extraction" if self.items.relation else "yes/no labelling",
            "items": f"{rows:,}" + (f", of which {tuples:,} are distinct" if tuples < rows else ""),
            "columns that workers see": ", ".join(self._shown),
            **(
                {"images": f"{len(self.images):,} different, in {sum(map(bool, self.items.images)):,} items"}
                if self.images
                else {}
            ),
            "first question": self.tuple_card(self.problem.question(0)).prompt,
            "known labels": f"{(self._decided >= 0).sum():,}",
            "items with a known pair": f"{np.count_nonzero(self.problem.hints):,}",
            "your own rules": f"{self.problem.rule_texts.own.sum():,}",
        }

    def _standing(self, log: AnswerLog) -> Ints:
        """Each row's label in `known`, or -1 where it has none or a review has replaced it."""
        reviewed = [at for at in map(self.problem.index, log.final) if at is not None]
        return np.where(np.isin(self.items.tuple_of, reviewed), -1, self._decided)

    def _probability(self, labelling: Labelling, decided: Ints) -> Floats:
        """For each row of the items."""
        return np.where(decided >= 0, decided, labelling.probability[self.items.tuple_of])

    def _rows(self, labelling: Labelling, decided: Ints) -> Iterator[tuple[object, ...]]:
        """A copy of a row that the crowd answered counts as inferred."""
        items, probability = self.items, self._probability(labelling, decided)
        source = labelling.source[items.tuple_of]
        copy = items.first_row[items.tuple_of] != np.arange(len(source))
        source = np.select([decided >= 0, copy & (source == Source.CROWD)], [Source.OWNER, Source.INFERRED], source)
        names = {kind.value: kind.name.lower() for kind in Source}
        no, yes = (labelling.tally[items.tuple_of] * ~copy[:, None]).T.tolist()
        labels, probabilities = (
            np.where(source == Source.UNASKED, np.array(None), column).tolist()
            for column in ((probability > 0.5).astype(int), probability.round(4))
        )
        return zip(items.ids, labels, probabilities, map(names.get, source.tolist()), yes, no, strict=True)
