import re

import pytest

from orchestrator import Campaign
from orchestrator.campaign.preparation import plan
from orchestrator.campaign.preparation.opening import blank_desk
from orchestrator.questions import AnswerLog, Summary


@pytest.fixture(autouse=True)
def few_rehearsals(monkeypatch):
    monkeypatch.setattr(plan, "MOST_REHEARSALS", 2)


def test_the_forecast_is_close_to_what_a_run_then_does(edit):
    edit("match.toml", 'budget = "15.00"', 'budget = "5.00"')
    campaign = Campaign("match.toml")
    forecast, status = campaign.plan(), campaign.run()
    expected = forecast.expected.figures
    assert expected["answers"].value == pytest.approx(status.answers, rel=0.25)
    assert expected["rounds"].value == pytest.approx(status.rounds, abs=3)
    assert expected["hours"].value == pytest.approx(5 / 1.2 / 12, rel=0.3)
    assert all(f.low <= f.value <= f.high for row in forecast.rows for f in row.figures.values())
    assert "no ground truth" not in str(forecast)


@pytest.mark.parametrize("name", ["label", "list"])
def test_without_ground_truth_it_draws_one_and_says_so(cli, folder, name):
    path = folder / f"{name}.toml"
    path.write_text("max_rounds = 3\n" + path.read_text().partition("[simulation]")[0])
    said = cli("plan", path.name, "--out", "plan.html")
    assert "no ground truth" in said
    assert "worker hours" in said
    assert "<svg" in (folder / "plan.html").read_text(encoding="utf-8")


def test_out_of_time_it_forecasts_only_as_far_as_it_got(folder):
    campaign = Campaign("match.toml")
    with blank_desk(campaign.settings, campaign.folder) as desk:
        forecast = plan.Forecaster(desk, seconds=0).forecast()
    assert forecast.rows[-1].budget.cents < forecast.budget.cents
    assert "time to rehearse only" in str(forecast)


def test_it_says_what_the_budget_should_bring_and_marks_that_on_its_charts(edit, folder):
    edit("match.toml", 'budget = "15.00"', 'budget = "3.00"')
    forecast = Campaign("match.toml").plan("plan.html")
    page, found = (folder / "plan.html").read_text(encoding="utf-8"), forecast.expected.figures["found"].value
    for text in (page, str(forecast)):
        assert f"$3.00 should bring about {found:.0f} matches" in text
    assert "precision" not in forecast.rows[0].figures, "nobody has answered"
    assert all(row.figures["rounds"].value >= 1 for row in forecast.rows[1:]), "answers come from a round"
    at = [row.budget for row in forecast.rows].index(forecast.budget)
    line, beyond, dot = re.search(r'"line" points="(.*?)".*?points="(.*?)".*?d="M(.*?)h', page).groups()
    assert (line.split()[at:], len(beyond.split())) == ([dot], len(forecast.rows) - at)


def test_rehearsals_that_differ_widely_forecast_no_more_than_the_file_holds(folder):
    def trial(found):
        marks = [plan._mark(AnswerLog(), spent, 1, Summary("", found)) for spent in (0, 1500)]
        return plan._Trial(marks, shortened=False, cut_off=False, seconds=1)

    campaign = Campaign("label.toml")
    with blank_desk(campaign.settings, campaign.folder) as desk:
        row = plan.Forecaster(desk)._prospect([trial(5), trial(120), trial(300)], 1500)
    assert (row.figures["found"].value, row.figures["found"].high) == (120, 800)


def test_a_list_gains_no_more_than_the_truth_has_beyond_what_is_known(edit):
    edit("list.toml", 'budget = "30.00"', 'budget = "90.00"\nmax_rounds = 4')
    found = [row.figures["found"] for row in Campaign("list.toml").plan().rows]
    assert 60 < max(each.high for each in found) <= 120 - 15
