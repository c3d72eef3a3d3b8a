from dataclasses import replace
from unittest.mock import patch

from orchestrator.engines.crowdgame.adaptive import Adaptive
from orchestrator.jobs.base import Context
from orchestrator.questions import Answer, AnswerLog
from tests.jobs.label import corpus
from tests.jobs.match.shop import LEFT, SILENCE, load


def test_a_fit_is_reused_until_anything_that_it_rests_on_changes(tmp_path, monkeypatch):
    monkeypatch.setattr("orchestrator.jobs.game.WORTH_KEEPING", 1)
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


def test_a_label_job_keeps_its_fit_and_those_without_each_fold_of_the_owners_labels(tmp_path, monkeypatch):
    monkeypatch.setattr("orchestrator.jobs.game.WORTH_KEEPING", 1)
    rows, labels = corpus.coaching(60)
    job = corpus.load(tmp_path, rows)
    questions = list(map(job.problem.question, range(40)))
    answers = [Answer(question, "ann", int(label), 1) for question, label in zip(questions, labels, strict=False)]
    log = AnswerLog(answers, final={questions[0]: 1, questions[1]: 0})
    fresh = job.outcome(log)
    corpus.load(tmp_path, rows, cache=tmp_path / "cache").outcome(log)
    with patch.object(Adaptive, "labelling", autospec=True, side_effect=Adaptive.labelling) as fit:
        assert corpus.load(tmp_path, rows, cache=tmp_path / "cache").outcome(log) == fresh
        assert not fit.called
        rows[50] = (rows[50][0], f"{rows[50][1]} So it seems.", *rows[50][2:])
        corpus.load(tmp_path, rows, cache=tmp_path / "cache").labelling(log)
        assert fit.called
