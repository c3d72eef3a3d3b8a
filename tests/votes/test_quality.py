from itertools import islice

import numpy as np
import pytest

from orchestrator.questions import Answer, AnswerLog, Question
from orchestrator.simulation.voters import voters
from orchestrator.votes.quality import assess
from tests.votes.crowds import NumberedTruth, independent

TRUTH = (np.random.default_rng(0).random(1200) < 0.3).astype(int)
QUESTIONS = [Question("tuple", str(at), 6) for at in range(len(TRUTH))]
GOLD = {question.key: TRUTH[at] for at, question in enumerate(QUESTIONS) if at % 10 == 0}


def honest(accuracy=0.9, per_question=3):
    crowd = voters(NumberedTruth(TRUTH), accuracy, 1)
    replies = (
        (question, worker, crowd.reply(worker, question))
        for question in QUESTIONS
        for worker in islice(crowd.arrivals([question]), per_question)
    )
    return [Answer(question, worker, reply.value, 1, reply.seconds) for question, worker, reply in replies]


def by(worker, values, seconds=6):
    return [Answer(QUESTIONS[at], worker, int(value), 1, seconds) for at, value in enumerate(values)]


def flags(answers, gold=GOLD, posteriors=None):
    qualities = assess(AnswerLog(answers), gold, posteriors or {})
    return {quality.worker: quality.flags for quality in qualities if quality.flags}


@pytest.mark.parametrize("gold", [GOLD, {}])
def test_each_kind_of_poor_work_is_flagged_with_its_reason(gold):
    rng = np.random.default_rng(1)
    shared = TRUTH[:200] ^ (rng.random(200) < 0.2)
    poor = by("coin", rng.random(150) < 0.5) + by("yes", [1] * 100) + by("no", [0] * 100)
    poor += by("quick", TRUTH[:30], seconds=0.5) + by("one", shared) + by("other", shared)
    found = flags(honest() + poor, gold)
    assert {worker: list(reasons) for worker, reasons in found.items()} == {
        "coin": ["random"],
        "yes": ["constant"],
        "no": ["constant"],
        "quick": ["too fast"],
        "one": ["copying"],
        "other": ["copying"],
    }
    assert "said yes to 0 of 100" in found["no"]["constant"]
    assert "as other did on 200 of 200" in found["one"]["copying"]


@pytest.mark.parametrize("accuracy", [0.8, 1])
def test_an_honest_crowd_is_measured_and_not_flagged(accuracy):
    qualities = assess(AnswerLog(honest(accuracy, per_question=5)), GOLD, {})
    assert not any(quality.flags for quality in qualities)
    assert np.mean([quality.accuracy for quality in qualities]) == pytest.approx(accuracy, abs=0.02)
    assert np.median([quality.seconds for quality in qualities]) == pytest.approx(6, rel=0.1)


def test_poor_work_is_flagged_among_many_classes():
    rng, truth = np.random.default_rng(2), np.arange(600) % 6
    crowd = independent(truth, [0.85] * 12, 3, classes=6)
    rows = zip(crowd.item.tolist(), crowd.worker.tolist(), crowd.label.tolist(), strict=True)
    answers = [Answer(QUESTIONS[item], f"w{worker}", label, 1, 6) for item, worker, label in rows]
    shared = (truth[:200] + (rng.random(200) < 0.2)) % 6
    answers += by("die", rng.integers(6, size=80)) + by("same", [4] * 80) + by("one", shared) + by("other", shared)
    found = {each.worker: list(each.flags) for each in assess(AnswerLog(answers), {}, {}, range(6)) if each.flags}
    assert found == {"die": ["random"], "same": ["constant"], "one": ["copying"], "other": ["copying"]}


def test_always_saying_no_is_fine_where_no_is_always_right():
    answers = [answer for worker in "abc" for answer in by(worker, [0] * 500)]
    assert flags(answers, {str(at): 0 for at in range(50)}) == {}


def test_with_one_answer_a_question_the_engines_posteriors_are_the_yardstick():
    posteriors = {question.key: 0.05 + 0.9 * TRUTH[at] for at, question in enumerate(QUESTIONS)}
    answers = honest(per_question=1)[100:] + by("no", [0] * 100)
    assert list(flags(answers, {}, posteriors)) == ["no"]


def test_asking_again_only_where_an_answer_is_doubted_flags_nobody():
    crowd, answers = voters(NumberedTruth(TRUTH), 0.85, 1), []
    for at, question in enumerate(QUESTIONS):
        for round_, worker in enumerate([f"w{(at + step) % 6}" for step in range(3)], 1):
            answers.append(Answer(question, worker, crowd.reply(worker, question).value, round_))
            if answers[-1].value == TRUTH[at]:
                break
    posteriors = {question.key: 0.05 + 0.9 * TRUTH[at] for at, question in enumerate(QUESTIONS)}
    assert flags(answers, {}, posteriors) == {}


def test_lists_count_for_speed_only():
    question = Question("enumerate", "cities", 60)
    (quality,) = assess(AnswerLog([Answer(question, "a", {"entities": []}, 1, 45)]), {}, {})
    assert (quality.answers, quality.accuracy, quality.seconds, quality.flags) == (1, None, 45, {})


def test_an_empty_log():
    assert assess(AnswerLog(), {}, {}) == []
