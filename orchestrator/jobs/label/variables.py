"""Several variables, for which an item is read once. Each has a job of its own, which sees its part of the log.

Workers get the whole item. A rule, and a row for the owner to review, is about one variable, and carries its name.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain, zip_longest
from math import ceil
from pathlib import Path
from typing import TypeVar

import numpy as np

from orchestrator.columns import AnswerColumns, Coded
from orchestrator.hits.cards import Card
from orchestrator.inputs.labels import spelling
from orchestrator.jobs.base import Context, Job, Outcome, look_up
from orchestrator.jobs.label.coding import Coding, read_codings
from orchestrator.jobs.label.inputs.question import QuestionTemplate
from orchestrator.jobs.label.job import UNASKED, LabelJob
from orchestrator.jobs.label.prediction import predict
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.jobs.own_columns import beside, distinct
from orchestrator.questions import AnswerLog, Ask, Draw, Estimate, Json, Proposal, Question, Situation, Summary
from orchestrator.sheets import Sheet

Each = TypeVar("Each")

FUSION = 60  # Cormack, Clarke and Büttcher's constant for reciprocal rank fusion (2009)


def load(settings: LabelSettings, context: Context) -> Job:
    codings = read_codings(settings, context)
    return VariablesJob(settings, context, codings) if len(codings) > 1 else LabelJob(settings, context, *codings)


class VariablesJob(Job):
    id_columns = ("id", "variable")

    def __init__(self, settings: LabelSettings, context: Context, codings: Sequence[Coding]) -> None:
        self.jobs = {each.variable.name: LabelJob(settings, context, each) for each in codings}
        self._first = next(iter(self.jobs.values()))
        self._predict = partial(predict, settings, context)
        self.items, self.images = self._first.items, self._first.images
        self._question = QuestionTemplate(settings.question, self.items.roles)

    def propose(self, situation: Situation) -> Proposal:
        """The rankings are fused, so an item that several variables doubt comes first. The round is no larger."""
        proposals, merit, answers = {}, Counter[Question](), Counter[Question]()
        for name, job in self.jobs.items():
            awaited = {own: count for each, count in situation.open.items() if (own := _within(each, name))}
            proposals[name] = job.propose(replace(situation, log=self._log(situation.log, name), open=awaited))
            for rank, ask in enumerate(proposals[name].asks):
                question = about(ask.question, name) if ask.question.kind == "rule" else ask.question
                merit.update({question: 1 / (FUSION + rank)})
                answers[question] = max(answers[question], ask.answers)

        def costs(asks: Sequence[Ask]) -> list[float]:
            return [situation.prices.cost(ask.question) * ask.answers for ask in asks]

        ranked = [Ask(question, answers[question]) for question, _ in merit.most_common()]
        room = max(sum(costs(each.asks)) for each in proposals.values())
        count = sum(round(total - room, 6) <= 0 for total in accumulate(costs(ranked)))
        rest = [*ranked[count:], *_in_turn(each.spares for each in proposals.values())]
        spares = dict.fromkeys(Ask(ask.question) for ask in rest if ask.question.kind == "tuple")
        summary = self._summary({name: each.summary for name, each in proposals.items()})
        return Proposal(ranked[:count], summary, list(spares))

    @property
    def edition(self) -> str:
        return self.items.edition

    def content(self, question: Question) -> str:
        return self._first.content(question)

    def locate(self, question: Question, content: str) -> Question | None:
        now, name = self._first.locate(question, content), question.detail.get("variable")
        return about(now, name) if now and name else now

    def successor(self, question: Question) -> Question | None:
        return self._first.successor(question)

    def scheme(self) -> Sequence[Json]:
        return self._first.scheme()

    def rows(self) -> Sequence[str]:
        return self.items.contents

    def card(self, question: Question) -> Card:
        if name := question.detail.get("variable"):
            return self.jobs[name].card(question)
        cards = [job.tuple_card(question) for job in self.jobs.values()]
        choices = [replace(card.choices[0], question=card.prompt) for card in cards]
        return replace(self._first.tuple_card(question, self._question), choices=choices)

    def outcome(self, log: AnswerLog) -> Outcome:
        """Each sheet has a row for every variable too, and labels_wide.csv a column for each."""
        outcomes = {name: job.outcome(self._log(log, name)) for name, job in self.jobs.items()}
        sheets = {}
        for file in dict.fromkeys(file for each in outcomes.values() for file in each.sheets):
            parts = {name: each.sheets[file] for name, each in outcomes.items() if file in each.sheets}
            columns = next(iter(parts.values())).columns
            at = int(columns[0] == "id")
            rows = [(*row[:at], name, *row[at:]) for name, part in parts.items() for row in part.rows]
            sheets[file] = Sheet((*columns[:at], "variable", *columns[at:]), rows)
        labels = ([row[1] for row in each.sheets["labels.csv"].rows] for each in outcomes.values())
        wide = Sheet(("id", *distinct(list(self.jobs), ["id"], "label_")), zip(self.items.ids, *labels, strict=True))
        sheets["labels_wide.csv"] = beside(wide, self.items.own_columns)
        examples = {rule: cards for each in outcomes.values() for rule, cards in each.rule_examples.items()}
        summary = self._summary({name: each.summary for name, each in outcomes.items()})
        return Outcome(summary, sheets, rule_examples=examples, variables=outcomes)

    def predict(self, log: AnswerLog, items: Path, vectors: Path | None = None) -> Sheet:
        return self._predict([job.predictor(self._log(log, name)) for name, job in self.jobs.items()], items, vectors)

    def describe(self) -> Mapping[str, str]:
        facts = [job.describe() for job in self.jobs.values()]
        own = {
            key: "; ".join(f"{name}: {each[key]}" for name, each in zip(self.jobs, facts, strict=True))
            for key in ("classes", "first question", "known labels", "your own rules")
        }
        return {**facts[0], "task": f"labelling with a codebook of {len(facts)} variables", **own}

    def longest(self) -> Question | None:
        return self._first.longest()

    def personal_on_show(self) -> Sequence[str]:
        return self._first.personal_on_show()

    def gold(self) -> Mapping[Question, Json]:
        """The items that `known` labels for every variable."""
        known = {name: job.gold() for name, job in self.jobs.items()}
        whole = (question for question in self._first.gold() if all(question in each for each in known.values()))
        return {question: {name: each[question] for name, each in known.items()} for question in whole}

    def double_coded(self) -> Sequence[Question]:
        return self._first.double_coded()

    def draw_sample(self, log: AnswerLog, count: int) -> Sequence[Draw]:
        """Each variable has its own sample. Those with the fewest draws get any odd ones."""
        drawn = Counter(each.question.detail["variable"] for each in log.sample)
        place = len(log.sample), len(log.final), len(log.answers)
        samples: list[list[Draw]] = []
        for at, name in enumerate(sorted(self.jobs, key=drawn.__getitem__)):
            share = ceil((count - sum(map(len, samples))) / (len(self.jobs) - at))
            draws = self.jobs[name].draw_sample(self._log(log, name), share) if share else []
            samples.append([Draw(about(each.question, name), each.chance, *place) for each in draws])
        return _in_turn(samples)

    def most_useful(self, log: AnswerLog, count: int) -> Sequence[Question]:
        return _in_turn(
            [about(each, name) for each in job.most_useful(self._log(log, name), count)]
            for name, job in self.jobs.items()
        )[:count]

    def for_machine(self, log: AnswerLog, name: str, price: float, money_left: float) -> Sequence[Question]:
        each_has = money_left / len(self.jobs)
        return _in_turn(
            [about(each, variable) for each in job.for_machine(self._log(log, variable), name, price, each_has)]
            for variable, job in self.jobs.items()
        )

    def ids(self, question: Question) -> tuple[str, ...]:
        return question.detail["id"], question.detail["variable"]

    def questions_by_id(self, log: AnswerLog) -> Callable[[Sequence[str]], Question]:
        find, names = self._first.questions_by_id(log), {spelling(name): name for name in self.jobs}
        return lambda ids: about(find(ids), look_up(names, spelling(ids[1]), f"{ids[1]!r} is no variable."))

    def choices(self, question: Question) -> Mapping[str, Json]:
        return self.jobs[question.detail["variable"]].choices(question)

    def estimator(self, log: AnswerLog) -> Callable[[AnswerLog], Mapping[str, Estimate]]:
        estimators = {name: job.estimator(self._log(log, name)) for name, job in self.jobs.items()}
        return lambda later: _estimates({name: each(self._log(later, name)) for name, each in estimators.items()})

    def _summary(self, parts: Mapping[str, Summary]) -> Summary:
        rows, notes = len(self.items.ids), dict.fromkeys(note for each in parts.values() for note in each.notes)
        estimates = {name: each.estimates for name, each in parts.items()}
        count = f"Some of {rows:,}" if any(note.endswith(UNASKED) for note in notes) else f"{rows:,}"
        return Summary(
            f"{count} items labelled for {len(parts)} variables",
            rows * len(parts),
            _estimates(estimates) if all(estimates.values()) else {},
            notes=[*notes],
            agreement={
                f"{kind} for {name}": one for name, each in parts.items() for kind, one in each.agreement.items()
            },
        )

    def _log(self, log: AnswerLog, name: str) -> AnswerLog:
        """What one variable's job sees. An expert's answer is to the whole item, and the owner's overrules it."""
        answers = AnswerColumns.of(log.answers)
        answers = answers.take(answers.question.array(lambda each: each.detail.get("variable", name) == name, bool))
        questions = [_within(each, name) or each for each in answers.question.values]
        answers = replace(answers.of_variable(name), question=Coded(questions, answers.question.codes))
        final: dict[Question, Json] = {}
        sizes, classes = [0], self.jobs[name].problem.classes
        for question, value in log.final.items():
            if own := _within(question, name):
                label = log.final.get(about(own, name)) or value[name]
                final |= {own: label} if label in classes else {}
            sizes.append(len(final))
        sample = [
            replace(each, question=own, labels=sizes[min(each.labels, len(log.final))])
            for each in log.sample
            if (own := _within(each.question, name))
        ]
        machines = {
            machine: {own: opinion for question, opinion in opinions.items() if (own := _within(question, name))}
            for machine, opinions in log.machines.items()
        }
        unanswerable = frozenset(key.removeprefix(f"{name}: ") for key in log.unanswerable)
        return AnswerLog(answers, unanswerable, final, sample, machines)


def about(question: Question, name: str) -> Question:
    """A question of one variable's job, as the campaign knows it."""
    return replace(question, key=f"{name}: {question.key}", detail={**question.detail, "variable": name})


def _within(question: Question, name: str) -> Question | None:
    """The reverse of `about`, or None for another variable's question."""
    if "variable" not in question.detail:
        return question
    return (
        replace(question, key=question.key.removeprefix(f"{name}: ")) if question.detail["variable"] == name else None
    )


def _in_turn(lists: Iterable[Sequence[Each]]) -> list[Each]:
    return list(filter(None, chain.from_iterable(zip_longest(*lists))))


def _estimates(parts: Mapping[str, Mapping[str, Estimate]]) -> dict[str, Estimate]:
    """The mean accuracy comes first. Its interval is the mean of theirs, since their errors may go together."""
    each = [part["accuracy"] for part in parts.values()]
    mean = np.mean([one.numbers for one in each], axis=0).round(4).tolist()
    whole = Estimate(*mean, basis="review" if all(one.basis == "review" for one in each) else "model")
    return {"accuracy": whole} | {f"{key} for {name}": one for name, part in parts.items() for key, one in part.items()}
