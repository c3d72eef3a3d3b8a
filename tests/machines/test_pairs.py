from random import Random

import pytest

from orchestrator.jobs.base import Context
from orchestrator.jobs.match.job import MatchJob
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.machines.files import read_opinions
from orchestrator.questions import NO_ANSWERS, AnswerLog
from tests.review.conftest import write


@pytest.fixture
def job(tmp_path):
    """Records match where their numbers do, and half of each name differs."""
    random, words = Random(0), [f"{a}{b}{c}" for a in "bdgkmpst" for b in ("al", "on", "ur") for c in "aeiou"]
    names = [random.sample(words, 4) for _ in range(150)]
    write(tmp_path / "left.csv", [{"id": f"a{at}", "name": " ".join(name)} for at, name in enumerate(names)])
    others = [" ".join(name[:2] + random.sample(words, 2)) for name in names]
    write(tmp_path / "right.csv", [{"id": f"b{at}", "name": name} for at, name in enumerate(others)])
    return MatchJob(MatchSettings(left=tmp_path / "left.csv", right=tmp_path / "right.csv"), Context())


def test_a_machine_gets_only_doubtful_pairs_once_and_puts_them_right(job, tmp_path):
    asked, before = job.for_machine(NO_ANSWERS, "bot", 0, 0), job.strategy.labelling(NO_ANSWERS).probability
    assert 0 < len(asked) < job.problem.size
    assert all(0.01 < before[job.problem.index(each)] < 0.99 for each in asked)
    rows = [{"left_id": a, "right_id": b, "label": int(a[1:] == b[1:])} for a, b in map(job.ids, asked)]
    write(tmp_path / "bot.csv", rows)
    log = AnswerLog(machines={"bot": read_opinions(tmp_path / "bot.csv", job)})
    assert not set(asked) & set(job.for_machine(log, "bot", 0, 0))
    alone, helped = (job.outcome(each).sheets["matches.csv"].rows for each in (NO_ANSWERS, log))
    right_less_wrong = [sum(1 if row[0][1:] == row[1][1:] else -1 for row in each) for each in (alone, helped)]
    assert right_less_wrong[1] > right_less_wrong[0] + 5
    assert "machine" in {row[3] for row in helped}
