"""The pairs that the owner could check: the candidates, and any others that are exported or were reviewed."""

from collections.abc import Callable

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgame.matching.pairs import Pairs, pair_question
from orchestrator.estimates.design_based import Labels
from orchestrator.estimates.figures import Figures
from orchestrator.estimates.population import ReviewPopulation
from orchestrator.jobs.match.results import Matches
from orchestrator.jobs.reviewing import Review
from orchestrator.questions import AnswerLog, Question


def review(log: AnswerLog, pairs: Pairs, matches: Matches, rematch: Callable[[AnswerLog], Matches]) -> Review:
    named = [*log.final, *(each.question for each in log.sample)]
    others = sorted({*matches.outside(), *(pairs.records(each) for each in named if pairs.index(each) is None)})
    places = {pair: at for at, pair in enumerate(others, pairs.size)}

    def posterior(found: Matches) -> Floats:
        probability = found.probabilities(others)
        return np.column_stack([1 - probability, probability])

    def question(at: int) -> Question:
        if at < pairs.size:
            return pairs.question(at)
        return pair_question(*(matches.ids[record] for record in others[at - pairs.size]))

    def index(question: Question) -> int | None:
        at = pairs.index(question)
        return places.get(pairs.records(question)) if at is None else at

    known = np.concatenate([pairs.known, np.full(len(others), -1)])
    population = ReviewPopulation(posterior(matches), np.ones(len(known)), sparse=True)
    rows = np.hstack([[pairs.left, pairs.right], np.array(others, np.int64).reshape(-1, 2).T])
    return Review(log, population, lambda other: posterior(rematch(other)), question, index, known, rows=rows)


def unreviewed(log: AnswerLog, pairs: Pairs, matches: Matches) -> Figures:
    """Quicker, for every round: the pairs that clusters imply are one unit, as likely as the average match."""
    probability = matches.probabilities([])
    found = probability[probability > 0.5]
    probability = np.append(probability, found.mean() if len(found) else 0)
    size, nothing = np.append(np.ones(pairs.size), len(matches) - len(found)), np.zeros(len(probability))
    population = ReviewPopulation(np.column_stack([1 - probability, probability]), size, sparse=True)
    labels = Labels(np.append(pairs.known, -1), nothing, nothing, nothing == 0, nothing)
    return Figures(population, labels, len(log.answers))
