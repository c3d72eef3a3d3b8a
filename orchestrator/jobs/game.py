"""What the match and label jobs share: a CrowdGame strategy, rule cards, rules.csv and gold."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any
from zlib import crc32

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.columns import AnswerColumns, column
from orchestrator.digests import short_digest
from orchestrator.engines.crowdgame.adaptive import Adaptive
from orchestrator.engines.crowdgame.problem import Labelling, Problem, Strategy
from orchestrator.engines.crowdgame.published.game import Paper
from orchestrator.errors import InputError
from orchestrator.estimates.agreement import krippendorff_alpha
from orchestrator.estimates.figures import Figures
from orchestrator.hits.cards import Card, RuleCard, Statement, TupleCard
from orchestrator.jobs.base import Context, Job, Outcome
from orchestrator.jobs.cache import digest
from orchestrator.jobs.fits import WORTH_KEEPING, kept_fit
from orchestrator.jobs.game_settings import GameSettings
from orchestrator.jobs.reviewing import Review
from orchestrator.questions import NO_ANSWERS, AnswerLog, Draw, Estimate, Json, Proposal, Question, Situation, Summary
from orchestrator.sheets import Sheet

EXAMPLES = 3  # on a rule's card
RULE_COLUMNS = ("rule", "label", "coverage", "precision", "status", "examples")
STATUSES = ("accepted", "refuted", "rejected", "unasked")  # in the order of rules.csv
MACHINE_SHARE = 0.1, 0.5  # of the money, at most: for a machine as dear as a person, and for a very cheap one
MOST_UNASKED = 1_000  # in rules.csv: those that cover most


class _OnDemand(Mapping[str, Any]):
    """A value for each named place, made only if it is asked for."""

    def __init__(self, places: Callable[[], Mapping[str, int]], value: Callable[[int], Any]) -> None:
        self._places, self._value = cache(places), value

    def __getitem__(self, key: str) -> Any:
        return self._value(self._places()[key])

    def __contains__(self, key: object) -> bool:
        return key in self._places()

    def __iter__(self) -> Iterator[str]:
        return iter(self._places())

    def __len__(self) -> int:
        return len(self._places())


class GameJob(Job):
    def __init__(self, problem: Problem, settings: GameSettings, context: Context) -> None:
        self._problem, self._seed, self._double_code = problem, context.seed, settings.double_code
        self._context, self._settings = context, settings
        self._adaptive = Adaptive(problem, settings.parameters, context.seed, context.votes)
        self.strategy: Strategy = (
            Paper(problem, settings.parameters, context.seed) if settings.strategy == "paper" else self._adaptive
        )

    @abstractmethod
    def covered(self, rule: str) -> Ints:
        """The tuples that a rule covers, whether or not it is still a candidate."""

    @abstractmethod
    def tuple_card(self, question: Question) -> TupleCard: ...

    @abstractmethod
    def example_card(self, rule: str, question: Question) -> TupleCard:
        """A tuple that the rule covers, with the words that make it so marked."""

    @abstractmethod
    def statement(self, rule: str, label: Json) -> Statement:
        """The rule in a worker's words."""

    @abstractmethod
    def review(self, labelling: Labelling, log: AnswerLog) -> Review: ...

    @abstractmethod
    def estimates(self, figures: Figures) -> Mapping[str, Estimate]: ...

    @abstractmethod
    def headline(self, labelling: Labelling, log: AnswerLog) -> Summary:
        """The summary, but for its estimates."""

    @abstractmethod
    def sheets(self, labelling: Labelling, log: AnswerLog = NO_ANSWERS) -> Mapping[str, Sheet]:
        """The exports of the labels themselves."""

    @abstractmethod
    def data(self) -> tuple[str, Sequence[object]]:
        """The variable's name, if any, and all that a fit takes from the user's files."""

    def labelling(self, log: AnswerLog, *, fold: bool = False) -> Labelling:
        """The log of a `fold` lacks some of the owner's labels, so that those can be predicted."""
        return self._kept(log, self.strategy.labelling, fold=fold)

    @property
    def most_found(self) -> float:
        return max(self._problem.size, len(self.rows()))

    def tuple_rows(self) -> Ints:
        """Which of `rows()` each tuple is made of, in a column."""
        return np.arange(self._problem.size)[None]

    def successor(self, question: Question) -> Question | None:
        with suppress(InputError):
            return self.questions_by_id(NO_ANSWERS)(self.ids(question))
        return None

    def estimate_sheets(self, figures: Figures) -> Mapping[str, Sheet]:
        return {}

    def figures(self, labelling: Labelling, log: AnswerLog) -> Figures:
        return self.review(labelling, log).figures()

    def summary(self, labelling: Labelling, log: AnswerLog = NO_ANSWERS) -> Summary:
        return self._summary(labelling, log, self.figures(labelling, log))

    def propose(self, situation: Situation) -> Proposal:
        """Checked estimates take a fit for each fold, so no round waits for them: they come with the `outcome`."""
        plan, log = self.strategy.propose(situation), situation.log
        if not plan.asks:  # the campaign is about to end, and will want its outcome
            self._kept(log, lambda _: plan.labelling)
        summarise = self.headline if log.sample and log.final else self.summary
        return Proposal(plan.asks, summarise(plan.labelling, log), plan.spares, reason=plan.reason)

    def card(self, question: Question) -> Card:
        if question.kind != "rule":
            return self.tuple_card(question)
        rule = question.detail["rule"]
        statement = self.statement(rule, question.detail["label"])
        return RuleCard(statement.prompt, self._example_cards(rule, self.covered(rule)), statement)

    def outcome(self, log: AnswerLog) -> Outcome:
        labelling = self.labelling(log)
        rules, review = labelling.rules, self.review(labelling, log)
        figures = review.figures() if log.final else self.figures(labelling, log)
        return Outcome(
            self._summary(labelling, log, figures),
            {
                **self.sheets(labelling, log),
                **self.estimate_sheets(figures),
                **review.sheets(self),
                "rules.csv": Sheet(RULE_COLUMNS, list(self._rule_rows(labelling))),
            },
            posteriors=_OnDemand(lambda: self._answered(labelling, log), lambda at: labelling.posterior[at].tolist()),
            rule_examples=_OnDemand(
                lambda: {rule: at for at, rule in enumerate(rules.text) if labelling.rule_status[at] != "unasked"},
                lambda at: self._example_cards(rules.text[at], rules.covered(at)),
            ),
            classes=self._problem.classes,
        )

    def gold(self) -> Mapping[Question, Json]:
        known = self._problem.known
        return {
            self._problem.question(at): self._problem.classes[known[at]] for at in np.flatnonzero(known >= 0).tolist()
        }

    def double_coded(self) -> Sequence[Question]:
        """The head of one random order. Content decides it, so more rows or a higher count keep most of the choice."""
        if not self._double_code:
            return []
        lots = np.array([int(short_digest([row, str(self._seed)]), 16) for row in self.rows()], np.uint64)
        order = np.argsort((lots[self.tuple_rows()] | np.uint64(1)).prod(axis=0), kind="stable")
        return list(map(self._problem.question, order[: self._double_code].tolist()))

    def draw_sample(self, log: AnswerLog, count: int) -> Sequence[Draw]:
        return self.review(self.labelling(log), log).draw(count, self._seed)

    def estimator(self, log: AnswerLog) -> Callable[[AnswerLog], Mapping[str, Estimate]]:
        figures = self.review(self.labelling(log), log).estimator()
        return lambda later: self.estimates(figures(later))

    def most_useful(self, log: AnswerLog, count: int) -> Sequence[Question]:
        waiting = {each.question for each in log.sample} - log.final.keys()
        return [each for each in self._adaptive.most_useful(log, count + len(waiting)) if each not in waiting][:count]

    def for_machine(self, log: AnswerLog, name: str, price: float, money_left: float) -> Sequence[Question]:
        """People must test a machine and correct it, so it gets a smaller share the closer its price is to theirs."""
        count, context = self._problem.size, self._context
        if price:
            person = context.prices.cost(self._problem.question(0))
            share = max(MACHINE_SHARE[0], MACHINE_SHARE[1] * (1 - price / person)) if person and not context.solo else 1
            called = len(log.machines.get(name, ()))
            count = max(0, int(share * (money_left / price + called)) - called)
        return self._adaptive.for_machine(log, name, count, paid=price > 0) if count else []

    def _kept(self, log: AnswerLog, fit: Callable[[AnswerLog], Labelling], *, fold: bool = False) -> Labelling:
        context, settings = self._context, self._settings
        if context.cache is None or settings.strategy == "paper" or len(log.answers) < WORTH_KEEPING:
            return fit(log)
        name, data = self.data()
        inputs = digest([settings, context.seed, context.votes, context.replay is None, self._problem.known, *data])
        return kept_fit(context.cache, name, inputs, log, fit, fold=fold)

    def _answered(self, labelling: Labelling, log: AnswerLog) -> dict[str, int]:
        questions, answered = column(log.answers, "question").values, labelling.tally.sum(axis=1).tolist()
        return {each.key: at for each in questions if (at := self._problem.index(each)) is not None and answered[at]}

    def _summary(self, labelling: Labelling, log: AnswerLog, figures: Figures) -> Summary:
        return replace(self.headline(labelling, log), estimates=self.estimates(figures), agreement=self._agreement(log))

    def _agreement(self, log: AnswerLog) -> dict[str, Estimate]:
        """From each double-coded item's first two answers, since any more were bought because of those."""
        classes = self._problem.classes
        said: dict[Question, list[int]] = {question: [] for question in self.double_coded()}
        answers = AnswerColumns.of(log.answers if said else ())
        for answer in answers.take(answers.question.array(said.__contains__, bool)):
            if answer.value in classes:
                said[answer.question].append(classes.index(answer.value))
        pairs = np.array([labels[:2] for labels in said.values() if len(labels) > 1], np.int64)
        alpha = krippendorff_alpha(np.arange(len(pairs)).repeat(2), pairs.ravel())
        return {"alpha": alpha} if alpha else {}

    def _example_cards(self, rule: str, covered: Ints) -> list[TupleCard]:
        return [self.example_card(rule, question) for question in self._examples(rule, covered)]

    def _examples(self, rule: str, covered: Ints) -> list[Question]:
        """A fair draw, the same every time."""
        random = np.random.default_rng(crc32(rule.encode()))
        drawn = random.choice(len(covered), min(EXAMPLES, len(covered)), replace=False)
        return [self._problem.question(at) for at in covered[drawn].tolist()]

    def _rule_rows(self, labelling: Labelling) -> Iterator[tuple[object, ...]]:
        rules, status = labelling.rules, labelling.rule_status
        coverage = rules.coverage.tolist()
        mined = [text not in rules.own for text in rules.text]  # the user's own come first, so none is cut
        order = sorted(range(len(rules)), key=lambda at: (STATUSES.index(status[at]), mined[at], -coverage[at]))
        for at in order[: len(rules) - status.count("unasked") + MOST_UNASKED]:
            examples = "; ".join(question.key for question in self._examples(rules.text[at], rules.covered(at)))
            precision = round(float(labelling.rule_precision[at]), 4)
            yield rules.text[at], rules.classes[rules.label[at]], coverage[at], precision, status[at], examples
