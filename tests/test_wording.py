from pathlib import Path

import pytest

import orchestrator
from orchestrator.wording import counted, duration


def test_a_count_agrees_with_its_noun():
    assert [counted(count, "worker") for count in (0, 1, 1200)] == ["0 workers", "1 worker", "1,200 workers"]
    assert [counted(count, "HIT is", "HITs are") for count in (1, 2)] == ["1 HIT is", "2 HITs are"]


@pytest.mark.parametrize(("seconds", "said"), [(45, "45 s"), (170, "3 min"), (5040, "1.4 h"), (360_000, "100.0 h")])
def test_work_is_never_rounded_to_nothing_or_told_in_days(seconds, said):
    assert duration(seconds, of_work=True) == said


def test_no_message_leaves_the_plural_to_its_reader():
    files = Path(orchestrator.__file__).parent.rglob("*.py")
    assert not [path.name for path in files if "(s) " in path.read_text(encoding="utf-8")]
