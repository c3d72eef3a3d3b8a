"""The reference's code and templates run as they are written."""

import pytest

from orchestrator.hits.cards import PairCard
from orchestrator.hits.pages import Pages
from orchestrator.jobs.registry import JOBS
from tests.docs.pages import blocks

API, FRAMES, VOTES, ENGINE = blocks("docs/reference/python.md", "python")


def test_the_example_of_frames_runs(checkout):
    exec(FRAMES, names := {})
    assert set(names["linked"]["left_id"].astype(str)) == set(names["shops"][0].iloc[:, 0])
    assert list(names["labels"]["task"]) == [1, 2]


def test_the_example_of_votes_runs():
    exec(VOTES, names := {})
    assert list(names["weighted"](names["annotations"]).probability.argmax(axis=1)) == [0, 1]


@pytest.mark.parametrize("code", [API, ENGINE], ids=["api", "engine"])
def test_the_python_guide_runs(checkout, monkeypatch, code):
    monkeypatch.setitem(JOBS, "lead", JOBS["match"])  # so that the guide's own job is removed afterwards
    names = {"__name__": "guide"}
    exec(code, names)
    campaign = names["campaign"]
    assert campaign.status().state == "finished"
    assert campaign.check().ok
    assert campaign.preview()
    assert campaign.plan().rows
    assert campaign.report().exists()


def test_the_example_templates_render(tmp_path):
    overrides = {name: tmp_path / f"{name}.html" for name in ("base", "tuple")}
    for path, source in zip(overrides.values(), blocks("docs/reference/templates.md", "jinja"), strict=True):
        path.write_text(source, encoding="utf-8")
    page = Pages("Title", "", overrides).html([("q", PairCard("Same?", [("name", "a", "b")]))])
    assert "Price survey" in page
    assert "Different" in page
