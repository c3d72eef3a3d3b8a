"""What the `adaptive` strategy buys in one round."""

from collections.abc import Sequence
from math import ceil, exp

import numpy as np
from scipy.special import expit, softmax

from orchestrator.arrays import Bools, Floats, Ints, ranks
from orchestrator.columns import column
from orchestrator.engines.crowdgame.answers import obtainable, places
from orchestrator.engines.crowdgame.posterior import TuplePosterior
from orchestrator.engines.crowdgame.problem import Clustered, Problem
from orchestrator.questions import Ask, Question, Situation

LEAST_DOUBT = 0.002  # wrong labels that an answer must stand to put right, or it is not bought
FEW_FOUND = 100  # with fewer labels than this outside the commonest class, each matters more, and that bar comes down
BARE_DOUBT = 0.08  # the bar for a tuple with no features, as a share of the labels outside the commonest class
ENOUGH_ANSWERS = 15  # on one tuple: if these have not settled it, people can't
EXPLORING = 0.1  # of a round: drawn at random from the runners-up
PROBING = 0.05, 0.25  # of a round, for a perfect and a poor crowd: on repeats and sure tuples
PROBE_MIX = 4, 4, 2  # repeats, the plainly sure and the barely sure
SURE = 4.5  # log-odds
PROBE_BLUR = 2.0  # log-odds: the barely sure are preferred, but not always
MOST_ANSWERS = 3  # on a probe, and on any tuple in one round
FEWEST_REPEATS = 5  # in a first round; a smaller one leaves them to the second
# Beside a machine, answers that can reach this share of the tuples do more by correcting those than by teaching.
# Then a tuple's worth is its chance of being wrong, whichever class is right.
WITHIN_REACH = 0.05
SPARES = 40
USUAL_ROUNDS = 40
SMALLEST_ROUND = 18  # about one HIT
FIRST_ROUND = 200  # at most, while there are rounds to spare: the first answers change the model most
LAST_ROUNDS = 3  # in these a second answer can't wait for the first
SECOND_ANSWER = 0.3  # the worth of an answer against the one before it, in the very last round
UNCHECKED_ANSWERS = 500  # until about so many, neither the model's confidence nor a poor crowd ends the campaign


class Selection:
    """Tuple checks and rule validations, ranked by the error that they remove for each cent."""

    def __init__(self, problem: Problem, posterior: TuplePosterior, situation: Situation, seed: int) -> None:
        self._problem, self._posterior, self._situation = problem, posterior, situation
        self._random = np.random.default_rng([seed, situation.round])
        self._rounds = situation.rounds_left or USUAL_ROUNDS
        self._unchecked = exp(-len(situation.log.answers) / UNCHECKED_ANSWERS)
        self._margin, self._prior_margin = posterior.lead(posterior.scores), posterior.lead(posterior.prior)
        usual = problem.question(int(self._margin.argmin()))
        self._cost, self._left = situation.prices.cost(usual), situation.affordable(usual)
        found = problem.size - np.bincount(posterior.leaders[:, 0]).max()
        self._least = LEAST_DOUBT * float(np.clip(found / FEW_FOUND, 0.1, 1))
        self._answers = posterior.tally.sum(axis=1)
        self._group = _groups(problem, posterior)
        self._right, self._rival = _rates(posterior)
        self._askable = self._still_askable()
        unlabelled = (self._answers == 0) & np.logical_not(posterior.advice.labelled)
        self._owed = self._askable & problem.featureless & unlabelled  # a first answer, come what may
        self._bare_least = BARE_DOUBT * float(np.clip(found / problem.size, 0.01, 0.4))
        self.size = self._size()

    def asks(self, validations: Sequence[tuple[Question, float]]) -> tuple[list[Ask], list[Ask]]:
        """The round's asks and its spares, given rule validations and the errors that each would remove."""
        ranked, worth, worthy = self._ranked()
        log, question = self._situation.log, self._problem.question
        chosen = ranked[worthy]
        probing = self._probing()
        room = self.size - round(probing * self.size)
        bar = worth[worthy][room - 1] if len(chosen) >= room else self._least
        rules = [Ask(rule) for rule, gain in validations if self._wanted(rule, gain, bar)][: ceil(room / 2)]
        checks = self._checks(chosen, worth[worthy], max(1, room - len(rules)))
        probes = self._probes(round(len(checks) * probing / (1 - probing)), list(checks))
        if not self._answers.any() and (repeats := len(probes) // 3) >= FEWEST_REPEATS:  # there is none to ask again
            probes = probes[:-repeats]
            checks |= dict.fromkeys(self._random.choice(list(checks), repeats, replace=False).tolist(), 2)
        order = np.insert(list(checks), self._random.integers(len(checks) or 1, size=len(probes)), probes)
        asks = obtainable(log, (Ask(question(at), checks.get(at, 1)) for at in order.tolist()))
        rest = ranked[: len(order) + SPARES]
        spares = obtainable(log, (Ask(question(at)) for at in rest[~np.isin(rest, order)].tolist()))
        return rules + asks, spares if asks else []

    def _size(self) -> int:
        """An even share of the answers that are left."""
        size = min(ceil(self._left / self._rounds), MOST_ANSWERS * self._problem.size)
        if self._rounds > USUAL_ROUNDS / 2:
            size = min(size, FIRST_ROUND + len(self._situation.log.answers))
        return max(SMALLEST_ROUND, size)

    def _still_askable(self) -> Bools:
        problem, log, group = self._problem, self._situation.log, self._group
        askable = (self._posterior.final < 0) & ~np.isin(group, group[places(problem.index, self._situation.open)])
        askable &= self._answers < ENOUGH_ANSWERS
        gone = (each for each in column(log.answers, "question").values if each.key in log.unanswerable)
        askable[places(problem.index, gone)] = False
        return np.asarray(askable)

    def _power(self) -> Floats:
        """How much likelier an answer is to give the leading class when that is true than when the runner-up is."""
        return np.asarray(np.maximum(self._right - self._rival, self._unchecked / 2))

    def _ranked(self) -> tuple[Ints, Floats, Bools]:
        """One tuple from each group, best first; its worth; and whether it is worth buying at all.

        Worth is how far one answer is expected to move the probability, times the labels that hang on it. At even
        odds that is the error removed. Further out it still ranks the tuples that only several answers could turn.
        Within a group, the tuple with the fewest answers is asked, as whatever misled on another would again.
        """
        chance = expit(self._margin - self._unchecked / 3 * self._prior_margin)
        if len(bare := np.flatnonzero(self._problem.featureless)):  # no classifier would show up an unproven crowd
            chance[bare] = self._posterior.probability[bare].max(axis=1)
        doubt = chance * (1 - chance) * self._power() * np.bincount(self._group)[self._group]
        agrees = chance * self._right + (1 - chance) * self._rival
        worth = doubt / np.sqrt(agrees * (1 - agrees) + 1e-4)
        advised = max(self._posterior.advice.useful.values(), default=0) > 0.5 and len(self._problem.classes) > 2
        if advised and self._left + len(self._situation.log.answers) > WITHIN_REACH * self._problem.size:
            worth = (1 - self._posterior.probability.max(axis=1)) * self._power()
        doubt[self._owed] = worth[self._owed] = 1  # more than any other answer's
        doubt[bare[doubt[bare] < self._bare_least]] = 0  # settled, and not even a spare
        ranked = np.flatnonzero(self._askable & (doubt > self._least / 100))
        ranked = ranked[np.argsort(self._answers[ranked], kind="stable")]
        ranked = self._random.permutation(ranked[np.unique(self._group[ranked], return_index=True)[1]])
        ranked = ranked[np.argsort(-worth[ranked], kind="stable")]
        if gone := self._situation.log.unanswerable:
            top = ranked[: self.size + SPARES + len(gone)].tolist()
            ranked = np.delete(ranked, [n for n, at in enumerate(top) if self._problem.question(at).key in gone])
        return ranked, worth[ranked], doubt[ranked] > self._least

    def _wanted(self, rule: Question, gain: float, bar: float) -> bool:
        situation = self._situation
        fresh = rule not in situation.open and rule.key not in situation.log.unanswerable
        return fresh and gain * self._cost >= bar * situation.prices.cost(rule)

    def _checks(self, ranked: Ints, worth: Floats, room: int) -> dict[int, int]:
        """The number of answers for each tuple that is chosen."""
        if self._rounds <= LAST_ROUNDS:
            later = (SECOND_ANSWER / self._rounds) ** np.arange(MOST_ANSWERS)
            offers = np.outer(worth[:room], later).ravel()
            taken = np.argsort(-offers, kind="stable")[: min(room, np.count_nonzero(offers > self._least))]
            return dict(zip(ranked.tolist(), np.bincount(taken // MOST_ANSWERS).tolist(), strict=False))
        best = room if self._owed.any() else room - int(room * EXPLORING)
        luck = self._random.exponential(size=len(worth[best:])) / np.sqrt(worth[best:])
        return dict.fromkeys(np.append(ranked[:best], ranked[best:][np.argsort(luck)])[:room].tolist(), 1)

    def _probing(self) -> float:
        """The share of the round that goes to learning about the crowd."""
        answers = len(self._situation.log.answers)
        if self._rounds == 1 and answers:
            return 0.0
        most = max(PROBING[0], PROBING[1] / (len(self._problem.classes) - 1))  # chance agreement is rarer among many
        early = most * exp(-answers / FIRST_ROUND)
        usual = np.interp(self._power().mean(), [0.6, 1], [most, PROBING[0]])
        spare = max(0, 1 - self._owed.sum() / max(self._left, 1))
        return float(min(spare, max(usual, early)))

    def _probes(self, count: int, taken: Sequence[int]) -> list[int]:
        """Questions chosen for doubt can't tell a biased crowd from a biased classifier. These can.

        Repeats show whether people err, and whether together; the most surprising answers are the likeliest to be
        repeated. Tuples that the classifier is sure of show the crowd's bias, or that the classifier is sure and wrong.
        """
        posterior, random = self._posterior, self._random
        free = self._askable.copy()
        free[list(taken)] = False
        again = np.flatnonzero(free & (self._answers > 0) & (self._answers < MOST_ANSWERS))
        again = again[posterior.tally[again].max(axis=1) == self._answers[again]]
        unexpected = 1 - softmax(posterior.prior[again], axis=1)[posterior.tally[again] > 0]
        surprise = np.log(unexpected.clip(exp(-SURE))) - self._answers[again]
        fresh = np.flatnonzero(free & (self._answers == 0))
        label, margin = posterior.leaders[fresh, 0], self._margin[fresh]
        plain = np.flatnonzero(ranks(label, margin) <= np.bincount(label)[label] / 2)
        sure = np.flatnonzero(margin > SURE)
        blurred = margin[sure] + PROBE_BLUR * random.gumbel(size=len(sure))
        kinds = [
            again[np.argsort(-surprise - random.gumbel(size=len(again)))],
            fresh[plain[_class_by_class(label[plain], random.random(len(plain)), random)]],
            fresh[sure[_class_by_class(label[sure], -blurred, random)]],
        ]
        turns = [
            (np.arange(len(kind[:count])) + random.random()) / share
            for kind, share in zip(kinds, PROBE_MIX, strict=True)
        ]
        order = np.concatenate([kind[:count] for kind in kinds])[np.argsort(np.concatenate(turns))]
        return list(dict.fromkeys(order.tolist()))[:count]


def by_doubt(problem: Problem, posterior: TuplePosterior, seed: int) -> Ints:
    """One undecided tuple from each group, in the order in which a flawless answer would put most right."""
    group, undecided = _groups(problem, posterior), np.flatnonzero(posterior.final < 0)
    tuples = np.random.default_rng(seed).permutation(undecided)
    tuples = tuples[np.sort(np.unique(group[tuples], return_index=True)[1])]
    wrong = expit(-posterior.lead(posterior.scores)) * np.bincount(group)[group]
    return tuples[np.argsort(-wrong[tuples], kind="stable")]


def _groups(problem: Problem, posterior: TuplePosterior) -> Ints:
    """An answer on one tuple speaks for all with the same number."""
    return problem.ties(np.diff(posterior.scores)[:, 0]) if isinstance(problem, Clustered) else np.arange(problem.size)


def _rates(posterior: TuplePosterior) -> tuple[Floats, Floats]:
    """The chance that one more answer gives each tuple's leading class: if that is true, and if the runner-up is."""
    right, classes = posterior.evidence.next_right, posterior.tally.shape[1]
    # Among many classes, each one's own rate is mostly noise, and would draw every question to a few of them.
    usual = right.mean(axis=1) * (1 - 2 / classes)
    first, second = np.take_along_axis(right, posterior.leaders, axis=1).T * (2 / classes) + usual
    return first, (1 - second) / (classes - 1)


def _class_by_class(label: Ints, merit: Floats, random: np.random.Generator) -> Ints:
    """An order that takes the best of each class in turn."""
    return np.argsort(ranks(label, merit) + random.random(len(label)))
