import pytest

from orchestrator import Campaign
from orchestrator.campaign.preparation import plan
from orchestrator.campaign.preparation.opening import blank_desk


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
