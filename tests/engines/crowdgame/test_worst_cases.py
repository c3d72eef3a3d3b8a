"""Crowds and data that the model's priors do not expect."""

import numpy as np
import pytest

import orchestrator
from orchestrator.engines.crowdgame.adaptive import UNINFORMED
from orchestrator.engines.crowdgame.matching.records import pair_codes
from orchestrator.questions import AnswerLog
from orchestrator.simulation.game import GameTruth
from orchestrator.simulation.match import true_pairs
from orchestrator.simulation.rehearsal import rehearse
from orchestrator.simulation.voters import EvenVoters
from testbed.crowd_families import FAMILIES, DrawnVoters, Family
from testbed.generated_records import Shape, generate, paper, person, shop
from tests.jobs.label import corpus
from tests.jobs.match.shop import generated

LINKING = Shape(paper, [(1, 1), (1, 1), (1, 2), (1, 0), (0, 1)], 0.5, 200)


@pytest.fixture(scope="module")
def linking(tmp_path_factory):
    return pairs(tmp_path_factory.mktemp("linking"), LINKING)


def pairs(folder, shape):
    job = generated(folder, shape)
    codes = pair_codes(job.problem.left, job.problem.right, len(job.tables.ids))
    return GameTruth(job, job.problem, np.isin(codes, true_pairs(job, folder / "truth.csv")).astype(int))


def texts(folder, labels=None):
    rows, true = corpus.coaching(200)
    job = corpus.load(folder, rows)
    return GameTruth(job, job.problem, true if labels is None else labels)


def played(truth, crowd, answers, likeness=None):
    """`crowd` is a family or an accuracy."""
    if isinstance(crowd, Family):
        workers = DrawnVoters(crowd, truth, np.zeros(len(truth.labels)) if likeness is None else likeness, 1)
    else:
        workers = EvenVoters(truth, 1, crowd)
    return truth.job.strategy.labelling(rehearse(truth.job, workers, 10**7, max_answers=answers, max_rounds=6).log)


def f1(truth, labelling=None):
    found = (labelling or truth.job.strategy.labelling(AnswerLog())).probability > 0.5
    return 2 * (found @ truth.labels) / (found.sum() + truth.labels.sum())


def test_a_careful_crowd_that_follows_appearances_does_no_harm(linking):
    careful = Family(skill=(0.3, 0.3), lean=(-0.8, -0.8), follows=(1, 1), busiest=(0.28, 0.28))
    assert f1(linking, played(linking, careful, 600, 2 * linking.problem.appearance)) > f1(linking) - 0.005


def test_a_useful_crowd_that_follows_appearances_is_heard_on_a_dirty_table(tmp_path):
    people = pairs(tmp_path, Shape(person, [(1,), (2,), (4,)], 0.3, 200))
    assert f1(people) > 0.72
    eager = Family(skill=(0.7, 0.7), lean=(0.6, 0.6), follows=(0.8, 0.8))
    labelling = played(people, eager, 800, 2 * people.problem.appearance)
    assert not labelling.notes
    assert f1(people, labelling) > f1(people) + 0.05


def test_a_crowd_that_shares_all_its_errors_takes_the_blame_for_them(linking):
    labelling = played(linking, Family(skill=(1, 1), shared=(1, 1), variety=(0, 0), spammers=(0, 0)), 700)
    assert f1(linking, labelling) > f1(linking)


@pytest.mark.parametrize("accuracy", [1, 0.85])
def test_where_nothing_matches_next_to_nothing_is_found(tmp_path, accuracy):
    job = generated(tmp_path, Shape(shop, [(1,)], 0.15, 200))
    assert (job.strategy.labelling(AnswerLog()).probability > 0.5).sum() > 2
    labelling = played(GameTruth(job, job.problem, np.zeros(job.problem.size, int)), accuracy, 250)
    assert (labelling.probability > 0.5).sum() <= 2


def test_a_crowd_that_leans_to_yes_does_not_flood_the_labels(tmp_path):
    truth = texts(tmp_path)
    labelling = played(truth, FAMILIES["leans to yes"], 500)
    no, yes = labelling.tally.T
    assert truth.labels[labelling.probability > 0.5].mean() > truth.labels[yes > no].mean() + 0.1
    assert f1(truth, labelling) > 0.7


def test_a_flawless_coder_is_never_reversed_however_odd_the_labels(tmp_path):
    truth = texts(tmp_path, corpus.coaching(200)[1] ^ (np.arange(200) % 10 == 0))
    labelling = played(truth, FAMILIES["one flawless coder"], 300)
    answered = labelling.tally.any(axis=1)
    assert answered.sum() > 150
    assert ((labelling.probability > 0.5) == truth.labels)[answered].all()


@pytest.mark.parametrize("accuracy", [1, 0.85])
def test_every_item_can_be_a_yes(tmp_path, accuracy):
    assert (played(texts(tmp_path, np.ones(200, int)), accuracy, 150).probability > 0.5).mean() > 0.97


def test_a_poor_crowd_that_helps_is_kept(linking):
    labelling = played(linking, 0.62, 1_200)
    assert not labelling.notes
    assert f1(linking, labelling) > f1(linking)


def test_a_crowd_that_guesses_is_stopped_and_the_campaign_says_why(tmp_path):
    generate(tmp_path, LINKING)
    (tmp_path / "c.toml").write_text(
        'budget = "200.00"\nmax_rounds = 12\n[match]\nleft = "left.csv"\nright = "right.csv"\n'
        '[simulation]\ntruth = "truth.csv"\naccuracy = 0.5\n'
    )
    status = orchestrator.Campaign(tmp_path / "c.toml").run()
    assert status.ending == "nothing_left"
    assert UNINFORMED in status.reason
    assert status.answers < 2_000
