from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from orchestrator.engines.crowdgame.matching import candidates
from orchestrator.engines.crowdgame.matching.clusters import agglomerate, components, transitive
from orchestrator.engines.crowdgame.matching.corpus import words
from orchestrator.engines.crowdgame.matching.partners import propagate, rivals_features
from orchestrator.engines.crowdgame.matching.records import amounts, pair_codes
from orchestrator.engines.crowdgame.problem import FINAL
from orchestrator.simulation.match import true_pairs
from testbed.generated_records import Shape, paper
from tests.jobs.match.shop import generated


def test_words_ignore_case_accents_and_joints():
    assert words("Café PS-LX350") == ["cafe", "pslx350", "ps", "lx350"]
    assert words("東京") == ["東", "京"]
    assert words("N/A") == []


def test_prices_are_amounts_and_years_are_not():
    assert amounts(["$1,299.50", "1.299,50 €", "7"]).tolist() == [1299.5, 1299.5, 7]
    assert amounts(["1999", "2004"]) is None


@given(st.lists(st.floats(-6, 6), min_size=4, max_size=4), st.floats(-8, 0), st.floats(-8, 0))
def test_rivalry_is_exact_where_the_pairs_form_no_cycle(odds, left_tolerance, right_tolerance):
    ends, odds = (np.array([0, 0, 1, 2]), np.array([3, 4, 4, 4])), np.array(odds)
    tolerance, worlds = np.array([left_tolerance, right_tolerance]), np.array(list(product([0, 1], repeat=4)))
    extra = [[np.maximum(np.bincount(end, world) - 1, 0).sum() for end in ends] for world in worlds]
    weight = np.exp(worlds @ odds + extra @ tolerance)
    assert expit(odds + propagate(ends, odds, tolerance).sum(axis=0)) == pytest.approx(weight @ worlds / weight.sum())


@given(st.lists(st.floats(-6, 6), min_size=4, max_size=4), st.floats(-60, 0))
def test_a_weight_moves_a_pairs_messages_through_its_rivals(odds, tolerance):
    ends, odds, tolerance = (np.arange(4), np.array([4, 4, 4, 5])), np.array(odds), np.full(2, tolerance)
    feature, messages = np.array([1.0, -2, 0.5, 3]), propagate(ends, odds, tolerance)
    fall = (messages - propagate(ends, odds + 1e-4 * feature, tolerance)).sum(axis=0) / 1e-4
    found = rivals_features(ends, odds, tolerance, messages, feature[:, None], np.arange(4))
    assert found[:, 0] == pytest.approx(fall, abs=2e-3)


def test_a_few_true_labels_drawn_at_random_do_no_harm_on_average(tmp_path):
    job = generated(tmp_path, Shape(paper, [(1, 1), (1, 1), (1, 2), (1, 0), (0, 1)], 0.5, 300))
    pairs, nothing = job.problem, np.zeros(job.problem.size)
    true = np.isin(pair_codes(pairs.left, pairs.right, len(job.tables.ids)), true_pairs(job, tmp_path / "truth.csv"))

    def f1(labels, seed):
        labelled = np.isin(range(pairs.size), np.random.default_rng(seed).choice(pairs.size, labels, replace=False))
        evidence = labelled * np.where(true, FINAL, -FINAL)
        found = pairs.log_odds(evidence, nothing) + evidence > 0
        return 2 * (found & true).sum() / (found.sum() + true.sum())

    gains = np.array([f1(100, seed) for seed in range(8)]) - f1(0, 0)
    assert gains.mean() > -0.005
    assert gains.min() > -0.06


@given(st.lists(st.floats(-8, 8), min_size=15, max_size=15))
def test_clusters_are_transitive(odds):
    left, right = np.array(list(combinations(range(6), 2))).T
    joined = agglomerate(left, right, np.array(odds), np.zeros(15)) > 0
    cluster = components(left[joined], right[joined], 6)
    assert (joined == (cluster[left] == cluster[right])).all()


def test_an_answer_on_one_pair_speaks_for_all_between_two_clusters():
    left, right = np.array(list(combinations(range(4), 2))).T
    odds = np.array([9.0, 1, 1, 1, 1, 9])
    assert (agglomerate(left, right, odds, np.array([0, -3.0, 0, 0, 0, 0])) > 0).tolist() == [1, 0, 0, 0, 0, 1]


def test_labels_follow_by_transitivity():
    left, right = np.array(list(combinations(range(4), 2))).T
    assert transitive(left, right, np.array([1, -1, -1, 1, -1, 0]), 4).tolist() == [1, 1, 0, 1, 0, 0]


def test_a_bounded_search_keeps_nearly_all_true_pairs(tmp_path, monkeypatch):
    monkeypatch.setattr(candidates, "POSTINGS", (0, 60, 60))
    job = generated(tmp_path, Shape(paper, [(1, 1)], 0.15, 500))
    found = pair_codes(job.problem.left, job.problem.right, 1_000)
    assert np.isin(true_pairs(job, tmp_path / "truth.csv"), found).mean() >= 0.99


def test_the_structure_is_judged_from_the_data(tmp_path):
    job = generated(tmp_path, Shape(paper, [(1, 3)], 0.1, 100))
    assert job.problem.structure == "often several for a left record, seldom more than one for a right"
