from decimal import Decimal

import pytest

from orchestrator import InputError
from orchestrator.campaign.loading import load_settings
from orchestrator.inputs.credentials import Credentials
from testbed import toy  # noqa: F401  (registers [toy])

TOY = '[toy]\nnumbers = "numbers.csv"\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "birds.toml").write_text(text, encoding=encoding)
        return load_settings(tmp_path / "birds.toml")

    return load


def test_a_budget_and_a_job_are_enough(load, tmp_path):
    settings = load(f"budget = 19.99\n{TOY}", "utf-8-sig")
    assert (settings.name, settings.budget, settings.marketplace.kind) == ("birds", Decimal("19.99"), "simulated")
    assert settings.job.numbers == tmp_path / "numbers.csv"


def test_every_problem_is_reported_at_once_with_its_line_and_the_nearest_key(load):
    with pytest.raises(InputError) as caught:
        load(f'budget = "1.005"\nmax_anwsers = 5\n[pay]\nHourly = "9"\n[simulaton]\n{TOY}')
    budget, answers, table, hourly = caught.value.problems
    assert "line 1: budget: '1.005' is not an amount of money" in budget
    assert "line 2: max_anwsers: unknown key. Did you mean `max_answers`?" in answers
    assert "line 5: simulaton: unknown key. Did you mean `simulation`?" in table
    assert "line 4: [pay] Hourly: unknown key. Did you mean `hourly`?" in hourly


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("budget = 1", "exactly one of"),
        pytest.param("#" * 1_000_001, "over 1,000,000 bytes", id="large"),
        pytest.param("a = " + "[" * 5000, "hundreds deep", id="deep"),
        (TOY, "budget: this key is required"),
        (f"budget = $5\n{TOY}", "not valid TOML.*line 1"),
        (f'budget = 1\nname = "../up"\n{TOY}', "line 2: name"),
        (f'budget = 1\n[marketplace]\nkind = "turk"\n{TOY}', "choose one of simulated, self-hosted"),
        (f'budget = 1\n[marketplace]\nkind = "self-hosted"\n{TOY}', "url: this key is required"),
        (f'budget = 1\ncurrency = "GBP"\n[marketplace]\nkind = "mturk"\n{TOY}', "keeps its accounts in USD"),
    ],
)
def test_a_bad_file_says_what_to_fix(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_changing_only_the_kind_turns_a_live_campaign_into_a_dry_run(load):
    assert load(f'budget = 1\n[marketplace]\nkind = "simulated"\nurl = "http://127.0.0.1:1"\n{TOY}').simulated


def test_an_env_file_must_be_private(tmp_path):
    path = tmp_path / "keys.env"
    path.write_text("SECRET=a$b\n")
    path.chmod(0o644)
    with pytest.raises(InputError, match="chmod 600"):
        Credentials(path)
    path.chmod(0o600)
    assert Credentials(path).get("SECRET") == "a$b"
