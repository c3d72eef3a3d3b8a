"""Prolific's test study, as the first live check."""

import pytest
from PIL import Image

from orchestrator.errors import OrchestratorError
from orchestrator.marketplaces.prolific.recruiting import trial

EMAIL = "tester@example.org"


def test_the_owner_goes_the_whole_way_for_nothing_and_the_campaign_then_runs(world):
    w, said = world(numbers=6), []
    w.service.test_participants = set()
    w.campaign.test_study(EMAIL, say=lambda line: (said.append(line), w.arrive().say_yes_to_all().hand_in()))
    assert f"/studies/{w.study.id}" in said[0]
    assert (len(w.service.studies), w.service.committed(), w.campaign.status().rounds) == (1, 0, 0)
    status = w.finish()
    assert (status.answers, str(status.spent), w.campaign.audit(), w.attention()) == (6, "0.27", [], "")


def test_a_workspace_without_test_studies_is_pointed_to_a_pilot(world):
    w = world()
    with pytest.raises(OrchestratorError, match="pilot of one place"):
        w.campaign.test_study(EMAIL)
    assert not (w.service.studies or w.hits())


def test_answers_that_are_not_handed_in_do_not_pass(world, monkeypatch):
    monkeypatch.setattr(trial, "stop_after_delay", lambda _: lambda _: True)
    w = world()
    w.service.test_participants = set()
    with pytest.raises(OrchestratorError, match="Visits to the market: Submitted"):
        w.campaign.test_study(EMAIL, say=lambda _: w.arrive().say_yes_to_all())
    assert w.study.status == "COMPLETED"


def test_the_images_of_its_hit_reach_the_market(world):
    w = world()
    w.service.test_participants = set()
    Image.new("RGB", (8, 6), "red").save(w.folder / "red.png")
    (w.folder / "items.csv").write_text("id,photo\na,red.png\n")
    del w.settings["toy"]
    w.amend(label={"items": "items.csv", "image": "photo", "question": "Is it red?"})

    def look(_):
        with w.market.core.transaction():
            raise InterruptedError(w.market.core.store.value("SELECT count(*) FROM images"))

    with pytest.raises(InterruptedError, match=r"^1$"):
        w.campaign.test_study(EMAIL, say=look)
