import csv
import os
import sqlite3
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from orchestrator import Campaign
from orchestrator.cli.main import main
from orchestrator.errors import InputError, OrchestratorError
from orchestrator.jobs.base import Context
from orchestrator.jobs.label import pretrained
from orchestrator.jobs.label.inputs.items import Items
from orchestrator.jobs.label.preparation import Scheme, prepare
from orchestrator.jobs.label.settings import LabelSettings
from orchestrator.migrations import _scripts
from testbed.tiny_encoder import FILLER, SUBJECTS, write_model
from tests.jobs.label.corpus import write

WORDS = FILLER[2:]


def texts(count, words=slice(1, 8), seed=0):
    """Odd rows are about fruit."""
    random, subjects = np.random.default_rng(seed), list(SUBJECTS.values())
    return [
        (f"n{n}", " ".join([*random.choice(WORDS, 4), random.choice(subjects[n % 2][words])])) for n in range(count)
    ]


def campaign(folder, setting="", rows=None):
    rows = rows or texts(120)
    write(folder / "items.csv", "id,text", rows)
    write(folder / "truth.csv", "id,label", [(row[0], n % 2) for n, row in enumerate(rows)])
    (folder / "c.toml").write_text(
        f'budget = "20.00"\nmax_answers = 50\nmax_rounds = 2\n[label]\nitems = "items.csv"\nquestion = "Is it so?"\n'
        f'{setting}\n[simulation]\ntruth = "truth.csv"\naccuracy = 1.0\n'
    )
    return Campaign(folder / "c.toml")


def read(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def right(path):
    return np.mean([int(row["label"]) == n % 2 for n, row in enumerate(read(path))])


def scores(folder, rows, embeddings=None, descriptions=(["fruit"], ["animal"]), answered=0):
    settings = LabelSettings(items=write(folder / "items.csv", "id,text", rows), question="?", embeddings=embeddings)
    items = Items(settings)
    scheme = Scheme("?", np.full(len(items.texts), -1), ("b", "a"), descriptions)
    (problem,) = prepare(settings, Context(), items, [scheme])
    evidence = np.zeros((problem.size, 2))
    evidence[np.arange(answered), items.first_row[:answered] % 2] = -4
    return problem.scores(evidence, 0 * evidence)[items.tuple_of]


@pytest.mark.parametrize("descriptions", [(["fruit"], ["animal"]), (["b", "", "mango"], ["a", "otter"])])
def test_descriptions_label_items_that_share_no_word_with_them(tmp_path, descriptions):
    assert (scores(tmp_path, texts(60), descriptions=descriptions).argmin(axis=1) == np.arange(60) % 2).all()


def test_the_end_of_a_long_text_counts(tmp_path):
    rows = [(name, "zero " * 600 + f"{text} " * 20) for name, text in texts(60)]
    assert (scores(tmp_path, rows).argmin(axis=1) == np.arange(60) % 2).all()


def test_another_language_is_scored_as_by_words_alone(tmp_path):
    rows = [(name, text.translate(str.maketrans("aeiou", "аеиоу"))) for name, text in texts(60)]
    assert np.array_equal(scores(tmp_path, rows, answered=20), scores(tmp_path, rows, "none", answered=20))


def test_a_short_text_in_another_script_is_foreign_among_english_ones():
    english = [text for _, text in texts(60)]
    more = ["Дорога разбита", "这条路上到处都是坑，我的轮胎坏了 lemon", "otter’s lemon 😀", "🍋"]
    encoder = pretrained.Pretrained(f"{pretrained.DEFAULT_MODEL}@{pretrained.DEFAULT_REVISION}").encoder
    assert encoder.readable([*english, *more], 60)[60:].tolist() == [0, 0, 1, 1]


def test_predict_knows_new_words_and_ignores_the_rest_of_the_batch(tmp_path):
    study, rows = campaign(tmp_path), texts(40, slice(8, None), seed=1)
    with pytest.raises(OrchestratorError, match="no answers"):
        study.predict(tmp_path / "items.csv", tmp_path / "early.csv")
    spent = study.run().spent
    new, out = write(tmp_path / "new.csv", "id,text", rows), tmp_path / "out.csv"
    assert CliRunner().invoke(main, ["predict", str(study.path), str(new), "--out", str(out)]).exit_code == 0
    assert right(out) == 1 and study.status().spent == spent
    (alone,) = read(study.predict(write(new, "id,text", rows[:1]), tmp_path / "one.csv"))
    assert float(alone["probability"]) == pytest.approx(float(read(out)[0]["probability"]), abs=2e-3)
    study.export(tmp_path / "export")
    again = read(study.predict(tmp_path / "items.csv", tmp_path / "again.csv"))
    assert [row["probability"] for row in again] == [
        row["probability"] for row in read(tmp_path / "export" / "labels.csv")
    ]


def test_own_vectors_drive_the_model_and_are_bound(tmp_path):
    random, rows = np.random.default_rng(0), [(f"n{n}", f"x{n}") for n in range(120)]
    for name in "old", "new":
        np.save(tmp_path / f"{name}.npy", 100 + random.normal(size=(120, 6)) + 4 * (np.arange(120) % 2)[:, None])
    study = campaign(tmp_path, 'embeddings = "old.npy"', rows)
    study.run()
    with pytest.raises(InputError, match="--embeddings"):
        study.predict(tmp_path / "items.csv", tmp_path / "out.csv")
    assert right(study.predict(tmp_path / "items.csv", tmp_path / "out.csv", embeddings=tmp_path / "new.npy")) > 0.95
    (tmp_path / "new.npy").replace(tmp_path / "old.npy")
    with pytest.raises(OrchestratorError, match=r"old.npy\) has changed"):
        study.outcome()


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.ones((5, 3)), "each of the 6 items"), (np.full((6, 3), np.nan), "row 1"), (np.full((6, 3), None), "be read")],
)
def test_bad_vectors_are_refused(tmp_path, array, message):
    np.save(tmp_path / "v.npy", array)
    with pytest.raises(InputError, match=message):
        scores(tmp_path, texts(6), str(tmp_path / "v.npy"))


def test_a_folder_gives_the_same_as_the_hub(tmp_path):
    assert np.array_equal(scores(tmp_path, texts(30), str(write_model(tmp_path / "m"))), scores(tmp_path, texts(30)))


def test_the_revision_outlasts_the_cache_and_a_new_default(tmp_path, monkeypatch):
    study = campaign(tmp_path)
    study.tick()
    for path in (study.folder.parent / "cache").iterdir():
        path.unlink()
    monkeypatch.setattr(pretrained, "DEFAULT_REVISION", "0" * 40)
    study.check()
    assert study.run().state == "finished"


def test_offline_it_says_what_to_do_but_a_campaign_from_format_1_needs_no_model(tmp_path):
    def offline(command):
        environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "empty")}
        line = [sys.executable, "-c", "from orchestrator.cli.main import main; main()", command, str(study.path)]
        return subprocess.run(line, env=environment, capture_output=True, text=True, check=False)

    study = campaign(tmp_path)
    assert 'embeddings = "none"' in offline("run").stderr
    study.tick()
    for path in (study.folder.parent / "cache").iterdir():
        path.unlink()
    with sqlite3.connect(study.folder / "campaign.db") as db:
        db.execute("DELETE FROM notes WHERE name = 'pins'")
        db.execute(next(script for script in _scripts("orchestrator.campaign.storage", 2) if "'pins'" in script))
    db.close()
    assert offline("run").returncode == 0
