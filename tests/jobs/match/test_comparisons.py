"""Pairs that are carried over to a new edition are those that a fresh start finds, or nearly."""

import numpy as np
import pytest

from orchestrator.engines.crowdgame.matching.keyword_rules import Keywords
from orchestrator.engines.crowdgame.matching.pairs import pair_question
from orchestrator.jobs.base import Context
from orchestrator.jobs.match import preparation
from orchestrator.jobs.match.job import MatchJob
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.questions import NO_ANSWERS
from testbed.generated_records import Shape, generate, shop
from tests.review.conftest import read, write


def matches(job):
    return {frozenset(row[:2]) for row in job.outcome(NO_ANSWERS).sheets["matches.csv"].rows}


@pytest.mark.parametrize("copies", [[(1, 1)], [(1,), (2,), (3,)]], ids=["two tables", "one table"])
def test_a_few_changed_rows_need_no_fresh_start_and_what_was_asked_stays_a_candidate(tmp_path, copies, monkeypatch):
    generate(tmp_path, Shape(shop, copies, 0.1, 300))
    left, right = tmp_path / "left.csv", tmp_path / "right.csv"
    settings, rows = MatchSettings(left=left, right=right if right.exists() else None), read(left)
    write(left, rows[15:])
    first = MatchJob(settings, Context(cache=tmp_path / "cache"))
    strangers = (pair_question(first.tables.ids[0], name) for name in first.tables.ids[-6::-1])
    odd = next(each for each in strangers if first.problem.index(each) is None)
    asked = [(odd, first.content(odd))]
    write(left, rows[:-5][::-1])
    afresh = MatchJob(settings, Context())

    monkeypatch.setattr(preparation, "compared", None)
    grown = MatchJob(settings, Context(cache=tmp_path / "cache", asked=lambda _: asked))
    pairs, rules = grown.problem, grown.problem.rules(grown.problem.known)
    assert pairs.index(grown.locate(*asked[0])) is not None
    assert len(matches(grown) ^ matches(afresh)) <= 0.02 * len(matches(afresh))
    assert rules.text == first.problem.rules(first.problem.known).text != []
    covers = Keywords(grown.tables.shown).covering(rules.text, pairs.left, pairs.right).covers
    assert np.array_equal(rules.covers.toarray(), covers.toarray())
