"""All that the user's files say of each variable."""

from dataclasses import dataclass

from orchestrator.arrays import Ints
from orchestrator.engines.crowdgame.labelling.texts import RuleTexts, Texts
from orchestrator.jobs.base import Context
from orchestrator.jobs.label.inputs.codebook import Variable
from orchestrator.jobs.label.inputs.items import Items
from orchestrator.jobs.label.inputs.known import read_known
from orchestrator.jobs.label.inputs.own_rules import read_rules
from orchestrator.jobs.label.inputs.question import QuestionTemplate
from orchestrator.jobs.label.preparation import Scheme, prepare
from orchestrator.jobs.label.settings import LabelSettings


@dataclass(frozen=True)
class Coding:
    items: Items
    variable: Variable
    question: QuestionTemplate
    decided: Ints  # each row's class in `known`, or -1
    scheme: Scheme
    problem: Texts


def read_codings(settings: LabelSettings, context: Context) -> list[Coding]:
    items = Items(settings, context.cache, context.once_had)
    variables, names = items.variables, items.roles
    questions = [
        QuestionTemplate(each.question or each.name, names, f"{settings.codebook}: the question")
        if each.question or each.name
        else QuestionTemplate(settings.question, names)
        for each in variables
    ]
    decided, hints = read_known(items, settings)
    schemes = [
        Scheme(question.words, items.pooled(known), each.classes, _descriptions(each), rules, hints)
        for each, question, known, rules in zip(
            variables, questions, decided, read_rules(items, settings.rules), strict=True
        )
    ]
    problems = prepare(settings, context, items, schemes)
    for problem in problems:
        if settings.codebook:
            problem.detail = {"variables": [each.name for each in variables]}
        if context.replay:
            problem.rule_texts = RuleTexts.none(problem.size, len(problem.classes))
    return [Coding(items, *each) for each in zip(variables, questions, decided, schemes, problems, strict=True)]


def _descriptions(variable: Variable) -> list[list[str]]:
    return [list(filter(None, [code.label, code.definition, *code.examples])) for code in variable.codes]
