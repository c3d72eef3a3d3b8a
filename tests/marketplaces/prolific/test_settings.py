"""What is refused before anything is created."""

import pytest

from orchestrator import Campaign
from orchestrator.errors import InputError, OrchestratorError
from orchestrator.marketplaces.prolific.kind import Prolific
from testbed.prolific_world import TOKEN

TOY = '[toy]\nnumbers = "numbers.csv"'
PUBLIC = 'url = "https://tasks.example.org"'


@pytest.mark.parametrize(
    ("marketplace", "rest", "complaint"),
    [
        (PUBLIC, f'{TOY}\n[pay]\nhourly = "7.99"', r"minimum is \$8.00"),
        (PUBLIC, '[gather]\nentity = "city"\nprices = "paper"', 'Use prices = "time"'),
        (PUBLIC, f"{TOY}\n[workers]\nscreening_questions = 3", "no unpaid test"),
        ('url = "http://127.0.0.1:8000"', TOY, "public https address"),
        ('url = "tasks.example.org"', TOY, "write an address like"),
        (f'{PUBLIC}\napi_url = "http://api.example.org"', TOY, "must be https"),
    ],
)
def test_settings_that_prolific_cannot_honour(tmp_path, marketplace, rest, complaint):
    path = tmp_path / "campaign.toml"
    path.write_text(f'budget = "10"\n[marketplace]\nkind = "prolific"\n{marketplace}\n{rest}')
    with pytest.raises(InputError, match=complaint):
        Campaign(path)


def test_participants_go_back_to_whichever_prolific_sent_them():
    real = Prolific(kind="prolific", url="https://tasks.example.org")
    other = Prolific(kind="prolific", url="https://tasks.example.org", api_url="http://127.0.0.1:9/api/v1/")
    assert real.finish_url("C0DE") == "https://app.prolific.com/submissions/complete?cc=C0DE"
    assert other.finish_url("C0DE") == "http://127.0.0.1:9/submissions/complete?cc=C0DE"


def test_a_budget_in_another_currency_is_refused(world):
    w = world()
    w.service.currency = "GBP"
    with pytest.raises(InputError, match=r"budget is in USD.* pays in GBP"):
        w.tick()
    assert not (w.service.studies or w.hits())
    w.amend(currency="GBP", pay={"hourly": "9.00"})
    w.finish()
    assert w.study.fields["reward"] == 15
    w.assert_settled()


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"countries": ["Untied States"]}, 'It has, say, "United States"'),
        ({"workspace": "Other lab"}, 'must name one workspace.*"Rehearsal"'),
        ({"project": "Birds"}, "must name one project"),
    ],
)
def test_names_that_prolific_does_not_know_are_refused_while_they_can_be_changed(world, table, complaint):
    w = world(marketplace=table)
    with pytest.raises(InputError, match=complaint):
        w.tick()
    assert not (w.service.studies or w.hits())
    assert w.campaign.status().rounds == 0


def test_the_workspace_is_chosen_once(world):
    w = world()
    w.tick()
    w.service.workspaces |= {f"w{number}": f"Lab {number}" for number in range(30)}
    w.tick()
    w.amend(marketplace={"workspace": "Rehearsal"})
    w.tick()
    w.amend(marketplace={"workspace": "lab 29"})
    with pytest.raises(OrchestratorError, match=r"endpoint has changed .* workspace w29"):
        w.tick()


@pytest.mark.parametrize(("token", "complaint"), [("stale", "does not accept"), ("", "is not set"), ("é", "Copy it")])
def test_check_finds_a_bad_token(world, token, complaint):
    w = world()
    keys = w.folder / "keys.env"
    keys.write_text(keys.read_text().replace(TOKEN, token), encoding="utf-8")
    assert complaint in w.campaign.check().problems[0]
