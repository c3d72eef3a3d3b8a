import re
from itertools import islice

import numpy as np
import pytest

from orchestrator.questions import Question
from orchestrator.simulation.voters import voters
from tests.votes.crowds import NumberedTruth

TRUTH = np.arange(2000) % 2


def votes(crowd, kind="tuple"):
    questions = [Question(kind, str(at), 6) for at in range(len(TRUTH))]
    return np.array([[crowd.reply(w, each).value for w in islice(crowd.arrivals([each]), 2)] for each in questions])


def test_answers_are_independently_right_at_the_stated_rate():
    right = votes(voters(NumberedTruth(TRUTH), 0.8, 1)) == TRUTH[:, None]
    assert right.mean() == pytest.approx(0.8, abs=0.02)
    assert abs(np.corrcoef(right.T)[0, 1]) < 0.06


def test_the_realistic_crowd_leans_toward_no_and_errs_together():
    said = votes(voters(NumberedTruth(TRUTH), None, 1))
    assert 0.4 < said[TRUTH == 1].mean() < 0.7
    assert 0.05 < said[TRUTH == 0].mean() < 0.25
    assert np.corrcoef(said[TRUTH == 1].T)[0, 1] > 0.05


def test_only_the_realistic_crowd_drops_out():
    hits = [[Question("tuple", str(at), 6)] for at in range(500)]
    even, realistic = (voters(NumberedTruth(TRUTH), accuracy, 1) for accuracy in (0.9, None))
    assert not any(even.drops_out("ASIM0001", hit) for hit in hits)
    assert 5 < sum(realistic.drops_out("ASIM0001", hit) for hit in hits) < 50


@pytest.mark.parametrize("accuracy", [0.9, None])
def test_the_seed_fixes_everything_and_everyone_comes_once(accuracy):
    first, again, other = (voters(NumberedTruth(TRUTH), accuracy, seed) for seed in (1, 1, 2))
    question = Question("tuple", "7", 6)
    workers = list(first.arrivals([question]))
    assert len(set(workers)) == len(workers) > 24
    assert all(re.fullmatch("A[A-Z0-9]+", worker) for worker in workers)
    assert workers == list(again.arrivals([question])) != list(other.arrivals([question]))
    assert first.reply("an outsider", question) == again.reply("an outsider", question)


def test_better_rules_pass_more_often_and_some_bad_ones_pass():
    passed = [votes(voters(NumberedTruth([each] * 2000), 1, 1), "rule").mean() for each in (0.5, 0.9, 0.99, 1)]
    assert passed == pytest.approx([0.21, 0.5, 0.81, 0.99], abs=0.04)
