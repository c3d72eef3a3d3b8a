"""Rule validations, estimates of a rule's precision (Section 5), and the labels that rules give (Appendix C)."""

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.parameters import Beta
from orchestrator.engines.crowdgame.problem import Rules
from orchestrator.questions import Question

RULE_SECONDS = 20.0  # to read a rule and a few examples


def rule_question(rules: Rules, index: int) -> Question:
    text, label = rules.text[index], rules.classes[rules.label[index]]
    key = f"rule {text} => {label if isinstance(label, str) else 'yes' if label else 'no'}"
    return Question("rule", key, RULE_SECONDS, {"rule": text, "label": label})


def rule_index(rules: Rules, question: Question) -> int | None:
    """The rule that a question is about, or None if it is about no candidate rule."""
    if question.kind != "rule" or question.detail["label"] not in rules.classes:
        return None
    return rules.places.get((question.detail["rule"], rules.classes.index(question.detail["label"])))


def checks(rules: Rules, labels: Ints) -> tuple[Floats, Floats]:
    """For each rule, how many of the labelled tuples that it covers passed it, and how many refuted it."""
    passed = rules.cells @ (labels[:, None] == np.arange(len(rules.classes))).ravel().astype(np.float32)
    return passed, rules.covers @ (labels >= 0).astype(float) - passed


def estimate(prior: Beta, passed: Floats, refuted: Floats) -> Floats:
    """The posterior mean of each rule's precision (Equation 11)."""
    return (prior.passed + passed) / (prior.passed + prior.refuted + passed + refuted)


def expected_precision(rules: Rules, posterior: Floats) -> Floats:
    """The share of each rule's tuples that it labels rightly, given each tuple's probability of each class."""
    return np.asarray(rules.cells @ posterior.ravel() / np.maximum(rules.coverage, 1))


def best(rules: Rules, score: Floats) -> Floats:
    """Labels x tuples: the highest score among the rules that give the tuple that label, and at least 0."""
    highest = np.zeros((len(rules.classes), rules.covers.shape[1]))
    rule, covered = rules.covers.nonzero()
    np.maximum.at(highest, (rules.label[rule], covered), score[rule])
    return highest


def apply(rules: Rules, precision: Floats) -> tuple[Ints, Floats]:
    """Each tuple's label by the most precise rule that covers it (Appendix C), and that rule's precision.

    A tuple that no rule covers gets -1 and 0. Between equally precise rules, the first class wins.
    """
    highest = best(rules, precision)
    return np.where(highest.any(axis=0), highest.argmax(axis=0), -1), highest.max(axis=0)
