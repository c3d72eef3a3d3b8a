import csv
import random

import numpy as np
import pytest

from orchestrator.engines.crowdgame.matching.candidates import indirect_pairs
from orchestrator.engines.crowdgame.matching.placeholders import without_placeholders
from orchestrator.engines.crowdgame.matching.wording import Wording
from testbed.generated_records import Shape, Writer, generate, person, shop
from tests.jobs.match.shop import SILENCE, accuracy, generated, load, matches, play, write


def people(count):
    writer = Writer(0)
    names, towns = writer.lexicon[1000:], writer.lexicon[:40]
    return [(names[2 * n], names[2 * n + 1], "mf"[n % 2], writer.random.choice(towns)) for n in range(count)]


def table(rows):
    return [("id", *(f"column {n}" for n in range(len(rows[0])))), *((str(n), *row) for n, row in enumerate(rows))]


@pytest.mark.parametrize(
    "name", [("UNKNOWN", "UNKNOWN"), ("Max", "Mustermann"), ("不明", "不明"), ("xxx", ""), ("", "")]
)
def test_nameless_people_stay_apart(tmp_path, name):
    rows = people(180)
    rows = rows[:150] + rows[:20] + [(*name, *row[2:]) for row in rows[150:]]
    assert matches(load(tmp_path, table(rows), None)) == {(str(n), str(150 + n)) for n in range(20)}


def test_a_common_value_is_kept_if_its_records_agree_elsewhere_or_nothing_else_identifies():
    names = [f"firm{n // 2}" for n in range(60)] + ["acme"] * 30
    streets = [f"street{n // 2}" for n in range(60)] + ["mill lane"] * 30
    orders = [f"order{n}" for n in range(90)]
    for fields in ([names, streets, orders], [names, orders], [names]):
        assert without_placeholders(fields) == fields


def test_a_table_without_duplicates_has_no_matches(tmp_path):
    assert len(matches(load(tmp_path, table(people(300)), None))) <= 2


@pytest.mark.parametrize("size", [15, 80])
def test_large_clusters_are_found_whole(tmp_path, size):
    job = generated(tmp_path, Shape(shop, [(1,)] * 40 + [(size,)], 0.1, 150))
    assert min(accuracy(job, tmp_path, play(job, tmp_path, 200, rounds=5))) > 0.95


def test_identical_rows_cost_a_few_candidates_each_and_form_one_cluster(tmp_path):
    rows = people(100)
    job = load(tmp_path, table(rows + rows[:1] * 600), None)
    assert job.problem.size < 40 * 700
    assert job.summary(job.strategy.labelling(SILENCE)).found == 601 * 600 // 2


def test_identical_rows_of_one_table_all_find_their_partner_in_the_other(tmp_path):
    rows = people(100)
    job = load(tmp_path, table(rows), table(rows + rows[:1] * 300), one_to_one=False)
    assert matches(job) == {(str(n), str(n)) for n in range(100)} | {("0", str(n)) for n in range(100, 400)}


@pytest.mark.parametrize("copies", [3, 8])
def test_a_row_that_both_tables_repeat_is_linked_in_full_unless_told_otherwise(tmp_path, copies):
    rows = people(100)
    repeated = [str(n) for n in (0, *range(100, 99 + copies))]
    tables = [table(rows + rows[:1] * (copies - 1))] * 2
    singles = {(str(n), str(n)) for n in range(1, 100)}
    assert matches(load(tmp_path, *tables)) == singles | {(one, other) for one in repeated for other in repeated}
    assert len(matches(load(tmp_path, *tables, one_to_one=True)) - singles) <= copies


def test_with_many_blanks_the_claimed_recall_is_near_the_truth(tmp_path):
    generate(tmp_path, Shape(person, [(1, 1)], 0.02, 300))
    luck, tables = random.Random(0), []
    for name in ("left.csv", "right.csv"):
        header, *rows = csv.reader((tmp_path / name).read_text().splitlines())
        tables.append([header, *([row[0], *(cell * (luck.random() > 0.4) for cell in row[1:])] for row in rows)])
    job = load(tmp_path, *tables)
    log = play(job, tmp_path, 250, rounds=5)
    precision, recall = accuracy(job, tmp_path, log)
    assert precision > 0.9
    assert recall > 0.75
    assert job.outcome(log).summary.estimates["recall"].value == pytest.approx(recall, abs=0.07)


def test_companies_are_not_matched_by_their_legal_form(tmp_path):
    luck = random.Random(0)
    stems = (
        "".join(luck.sample("山田川本中村東西南北日大小高石松井木林森光和新三富士丸金藤野", 3)) for _ in range(200)
    )
    names = [stem + luck.choice(["工業", "商事", "電機", "建設"]) for stem in dict.fromkeys(stems)]
    rows = [("株式会社" + name,) for name in names] + [("(株)" + name,) for name in names[:50]]
    write(tmp_path / "truth.csv", [("left_id", "right_id"), *((n, len(names) + n) for n in range(50))])
    assert min(accuracy(load(tmp_path, table(rows), None), tmp_path)) > 0.9


def test_the_order_of_chinese_characters_tells_names_apart(tmp_path):
    luck, forms = random.Random(0), ["有限公司", "有限责任公司", "股份有限公司"]
    names = list(dict.fromkeys("".join(luck.sample("华东方明星海天龙金达利恒泰宏远鑫丰安", 3)) for _ in range(200)))
    left, right = ([(name + luck.choice(forms),) for name in some] for some in (names, names[:90]))
    write(tmp_path / "truth.csv", [("left_id", "right_id"), *((n, n) for n in range(90))])
    assert min(accuracy(load(tmp_path, table(left), table(right)), tmp_path)) > 0.9


def test_likely_matches_bring_in_the_pairs_that_they_connect():
    left, right = np.array([0, 1, 1, 2, 2, 0, 1, 2]), np.array([3, 3, 4, 4, 5, 6, 6, 6])
    odds = np.array([5.0, 5, 5, -9, 5, -9, -9, -9])
    assert indirect_pairs(left, right, odds, 7, 3).tolist() == [0 * 7 + 4]


def test_a_word_that_parts_answered_pairs_parts_the_others_and_no_answer_teaches_its_own_pair():
    left, right = np.arange(100), np.arange(100, 200)
    upgrade = left % 2 == 1
    wording = Wording(np.append(np.full(100, -1), np.where(upgrade, 0, 1))[:, None], left, right)
    evidence = np.where(upgrade, -4.0, 4.0) * (left < 60)
    evidence[0] = -4
    correction = wording.correction(np.flatnonzero(evidence), evidence, np.zeros(60), np.ones((60, 1)))
    assert (correction[upgrade] < -0.5).all()
    assert (correction[~upgrade] > 0.5).all()
