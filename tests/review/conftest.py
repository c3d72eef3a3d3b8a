import csv
from pathlib import Path
from random import Random

import pytest
from click.testing import CliRunner

from orchestrator import Campaign
from orchestrator.cli.main import main

# Ids that a spreadsheet rewrites: zero-led, too long for a float, and like dates.
IDS = [*(f"{at:03}" for at in range(20)), *(f"1234567890123456{at:03}" for at in range(20)), "7", "1-2", "MARCH1"]
IDS += [f"post{at}" for at in range(160 - len(IDS))]
TRUTH = {name: int(at % 3 == 0) for at, name in enumerate(IDS)}
CAMPAIGN = """
budget = "2.00"
max_rounds = 2
[label]
items = "items.csv"
question = "Is it about a pet?"
[simulation]
truth = "truth.csv"
accuracy = 0.9
[marketplace]
kind = "simulated"
"""


def read(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write(path, rows, **dialect):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def filled(path):
    return [{**row, "label": TRUTH[row["id"]]} for row in read(path)]


def edit(name, old, new):
    text = Path(name).read_text(encoding="utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), encoding="utf-8")


def cli(line, fails=False):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


@pytest.fixture
def campaign(tmp_path, monkeypatch):
    """A dry run that has not started, as c.toml in the working folder."""
    monkeypatch.chdir(tmp_path)
    random, words = Random(0), (["bank", "train", "tax", "road"], ["dog", "cat", "puppy", "kitten"])
    texts = [
        f"<b>Note</b> {at} is about the {' and '.join(random.sample(words[TRUTH[name]], 2))}"
        for at, name in enumerate(IDS)
    ]
    write("items.csv", [{"id": name, "text": text} for name, text in zip(IDS, texts, strict=True)])
    write("truth.csv", [{"id": name, "label": label} for name, label in TRUTH.items()])
    Path("c.toml").write_text(CAMPAIGN, encoding="utf-8")
    return Campaign("c.toml")


def labels(campaign):
    return {question.detail["id"]: value for question, value in campaign.log().final.items()}
