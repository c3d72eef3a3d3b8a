from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from orchestrator.engines.crowdgame.matching.clusters import transitive
from orchestrator.engines.crowdgame.parameters import Beta, GameParameters
from orchestrator.engines.crowdgame.problem import Source
from orchestrator.engines.crowdgame.published.game import Paper, Position
from orchestrator.engines.crowdgame.rules import rule_question
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.questions import Answer, AnswerLog, Proposal, Situation
from orchestrator.simulation.rehearsal import USUAL_PRICES, rehearse
from orchestrator.simulation.voters import voters
from tests.engines.crowdgame.figure_one import LEFT, RIGHT, RULES, TRUTH, FixedProblem, rules_of

LIKENESS = np.array([0.3, 0.1, 0.1, 0.1, 0.9, 0.2, 0.7, 0.2, 0.8, 0.1])
BOARD = FixedProblem(RULES, LIKENESS)


class Oracle:
    """Every rule looks sound, so only the refuter stands between a bad rule and the result."""

    def __init__(self, labels):
        self.labels = labels

    def label(self, question):
        return int(self.labels[question.detail["at"]])

    def precision(self, question):
        return 1.0


class Job:
    def __init__(self, paper):
        self.paper = paper

    def propose(self, situation):
        return Proposal(self.paper.propose(situation).asks, None)


def play(paper, truth, **caps):
    return rehearse(Job(paper), voters(Oracle(truth), 1.0, 0), 10**7, **caps)


def said(question, *values):
    return [Answer(question, f"w{at}", value, 1) for at, value in enumerate(values)]


def situation(answers=(), **more):
    return Situation(AnswerLog(answers), USUAL_PRICES, 10**6, **more)


def large_board(seed=0):
    random = np.random.default_rng(seed)
    truth = (random.random(600) < 0.1).astype(int)
    covers = random.random((40, 600)) < 0.04
    covers[:30, truth == 1] = False
    return FixedProblem(rules_of(covers), np.clip(0.1 + 0.6 * truth + random.normal(0, 0.1, 600), 0.01, 0.99)), truth


def test_the_game_of_figure_4_opens_with_r3_and_refutes_it_with_e5():
    paper = Paper(BOARD, GameParameters(0.1, batch=1, rule_share=0.4))
    log = play(paper, TRUTH, max_answers=30).log
    assert [answer.question.key for answer in log.answers[:9:3]] == ["rule r3 => no", "e5", "rule r1 => no"]
    labelling = paper.labelling(log)
    assert labelling.rule_status == ["accepted", "unasked", "refuted", "unasked"]
    assert (labelling.probability > 0.5).tolist() == (TRUTH == 1).tolist()


def test_rules_save_checks_and_bad_ones_are_refuted():
    problem, truth = large_board()
    paper = Paper(problem, GameParameters(0.01))
    log = play(paper, truth).log
    labelling = paper.labelling(log)
    assert len(log.answers) < 0.75 * 3 * problem.size
    assert labelling.rule_status[:30].count("accepted") >= 28
    assert ((labelling.probability > 0.5) == truth).all()
    assert set(labelling.tally.sum(axis=1)) == {0, 3}
    assert Source.MODEL not in labelling.source


@pytest.mark.parametrize("rounds", [1, 2, 4, 7])
def test_batches_grow_to_fit_a_cap_on_rounds(rounds):
    problem, truth = large_board()
    paper = Paper(problem, GameParameters(0.01, batch=2))
    assert Source.MODEL not in paper.labelling(play(paper, truth, max_rounds=rounds).log).source


def test_phase_one_keeps_to_its_share_of_the_budget():
    problem, truth = large_board()
    log = play(Paper(problem, GameParameters(0.01, batch=5, rule_share=0.2)), truth, max_answers=300).log
    assert sum(answer.question.kind == "rule" for answer in log.answers) == 30
    assert len(log.answers) == 300


def test_what_follows_by_transitivity_is_not_asked():
    problem = FixedProblem(rules_of(np.zeros((0, 10))), LIKENESS)
    problem.infer = lambda labels: transitive(LEFT, RIGHT, labels, 5)
    paper = Paper(problem, GameParameters(0.1, batch=1))
    labelling = paper.labelling(play(paper, TRUTH).log)
    assert labelling.source[6] == Source.INFERRED
    assert not labelling.tally[6].any()
    assert (labelling.probability > 0.5).tolist() == (TRUTH == 1).tolist()


def test_a_split_vote_is_topped_up_unless_it_is_open_or_unanswerable():
    paper, question = Paper(BOARD, GameParameters(0.1, rule_share=0)), BOARD.question(4)
    split = situation(said(question, 0, 1), round=2)

    def ordered(now):
        return {ask.question.key: ask.answers for ask in paper.propose(now).asks}

    assert ordered(split)["e5"] == 1
    assert "e5" not in ordered(replace(split, open={question: 1}))
    assert "e5" not in ordered(replace(split, log=AnswerLog(split.log.answers, frozenset({"e5"}))))
    assert "e5" not in ordered(replace(split, log=AnswerLog((), frozenset({"e5"}))))


def test_the_majority_stands_against_the_guess_and_the_owner_against_the_majority():
    problem = FixedProblem(RULES, np.full(10, 1e-4), {1: 0})
    answers = [*said(problem.question(0), 1, 0, 1), *said(problem.question(1), 1, 1, 1)]
    probability = Paper(problem, GameParameters(0.1)).labelling(AnswerLog(answers)).probability
    assert probability[0] > 0.5
    assert probability[1] == 0


def test_a_rejected_rule_labels_nothing():
    labelling = Paper(BOARD, GameParameters(0.1)).labelling(AnswerLog(said(rule_question(RULES, 0), 0, 1, 0)))
    assert labelling.rule_status[0] == "rejected"
    assert Source.RULE not in labelling.source


def test_a_fitted_prior_has_the_moments_of_the_validated_rules():
    chance = np.linspace(0.01, 0.1, 12)
    problem = FixedProblem(rules_of(np.eye(12)), chance)
    log = AnswerLog([answer for at in range(12) for answer in said(rule_question(problem.candidates, at), 1, 1, 1)])
    assert Position(problem, GameParameters(0.1, "fitted"), log).prior == pytest.approx(
        Beta.from_moments(0.945, chance.var())
    )
    assert Position(problem, GameParameters(0.01, "fitted"), log).prior == GameParameters(0.01).usual_prior


@pytest.mark.parametrize(("gamma", "prior"), [(0.001, [350, 1]), (0.1, [4, 1])])
def test_the_papers_own_settings_are_refused(gamma, prior):
    with pytest.raises(ValidationError, match="no rule could pass"):
        LabelSettings(items="items.csv", question="Is it?", gamma=gamma, prior=prior)
