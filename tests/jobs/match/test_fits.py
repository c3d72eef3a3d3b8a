from dataclasses import replace
from unittest.mock import patch

from orchestrator.engines.crowdgame.adaptive import Adaptive
from orchestrator.jobs.base import Context
from orchestrator.questions import Answer, AnswerLog
from tests.jobs.match.shop import LEFT, SILENCE, load


def test_a_fit_is_reused_until_anything_that_it_rests_on_changes(tmp_path, monkeypatch):
    monkeypatch.setattr("orchestrator.jobs.match.job.WORTH_KEEPING", 1)
    pair = load(tmp_path).questions_by_id(SILENCE)(("1", "2"))
    log, context = AnswerLog([Answer(pair, "ann", 1, 1)]), Context(cache=tmp_path / "cache")
    fresh = load(tmp_path).outcome(log)
    changes = [
        (AnswerLog([Answer(pair, "ann", 0, 1)]), {}),
        (replace(log, final={pair: 0}), {}),
        (log, {"known": [("left_id", "right_id", "label"), ("3", "3", "no")]}),
        (log, {"left": [*LEFT[:-1], ("4", "Canon ink tank CLI8Y yellow", "$17.50")]}),
        (log, {"context": replace(context, votes="majority")}),
    ]
    for other, keys in changes:
        load(tmp_path, context=context).outcome(log)
        with patch.object(Adaptive, "labelling", autospec=True, side_effect=Adaptive.labelling) as fit:
            assert load(tmp_path, context=context).outcome(log) == fresh
            assert not fit.called
            load(tmp_path, **{"context": context, **keys}).labelling(other)
            assert fit.called
    assert len(list(context.cache.glob("fit-*"))) == 1
