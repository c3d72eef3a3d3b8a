"""Data and wording that change under a campaign, through the command line."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest

from orchestrator import Campaign
from testbed.generated_records import Shape, generate, shop
from tests.review.conftest import cli, edit, read, write

WORDS = ["bank", "train", "tax", "road"], ["dog", "cat", "puppy", "kitten"]
LABEL = '[label]\nitems = "items.csv"\nquestion = "Is it about a pet?"\nembeddings = "none"\n'
DRY = '[simulation]\ntruth = "truth.csv"\naccuracy = 1.0\n[marketplace]\nkind = "simulated"\n'


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def item(number):
    return {
        "id": f"i{number}",
        "text": f"Note {number} on the {' and '.join(Random(number).sample(WORDS[number % 2], 2))}",
    }


def truth(row):
    return int(any(word in row["text"] for word in WORDS[1]))


def save(rows, classes=(0, 1)):
    write("items.csv", rows)
    write("truth.csv", [{"id": row["id"], "label": classes[truth(row)]} for row in rows])
    return rows


def start(job=LABEL, head='budget = "9.00"\n', tail=DRY):
    Path("c.toml").write_text(head + job + tail, encoding="utf-8")
    return Campaign("c.toml")


def exported(name):
    cli("export c.toml --out out")
    return read(f"out/{name}.csv")


def used():
    return [row for row in exported("answers") if row["used"] == "1" and row["kind"] == "tuple"]


def test_a_finished_campaign_takes_up_new_corrected_and_removed_rows():
    rows = save([item(at) for at in range(30)])
    start()
    cli("run c.toml")
    before = used()
    fixed, gone = (
        row["question"].removeprefix("item ") for row in list({r["question"]: r for r in before}.values())[:2]
    )
    rows = [
        row | {"text": "It is a kitten after all"} if row["id"] == fixed else row for row in rows if row["id"] != gone
    ]
    rows = save([{"id": f"n{at}", "text": f"Strange{at} cat{at}"} for at in range(5)] + rows[::-1])
    change = "items.csv has changed (5 rows added, 1 corrected, 1 removed, rows reordered)"
    assert f"Since the last tick, {change}" in cli("status c.toml")
    kept = [row for row in before if row["question"] not in (f"item {fixed}", f"item {gone}")]
    assert used() == kept and [row["id"] for row in exported("labels")] == [row["id"] for row in rows]

    said = cli("tick c.toml")
    assert said.count("\n") == 1 and change in said and f"{len(before) - len(kept)} are set aside" in said
    cli("run c.toml")
    after = used()
    asked = {row["question"] for row in after[len(kept) :]}
    assert after[: len(kept)] == kept and f"item {fixed}" in asked and any("item n" in each for each in asked)
    assert next(row for row in exported("labels") if row["id"] == fixed)["label"] == "1"
    assert "5 rows added" in exported("amendments")[0]["new"] and cli("tick c.toml") == ""
    cli("report c.toml --out report.html")
    assert change in Path("report.html").read_text(encoding="utf-8") and not Campaign("c.toml").audit()


@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_edited_while_hits_are_open_each_answer_stays_with_its_text(seed):
    random, rows, campaign = Random(seed), save([item(at) for at in range(40)]), start()
    heard = set()
    for step in range(1, 6):
        campaign.tick()
        texts = {row["id"]: row for row in rows}
        heard |= {(texts[each.question.detail["id"]]["text"], each.worker) for each in checks(campaign)}
        rows = random.sample(rows, len(rows) - 2) + [item(100 * step + at) for at in range(3)]
        rows[0] = rows[0] | {"text": item(100 * step + 50 + random.randrange(2))["text"]}
        rows.insert(0, random.choice(rows) | {"id": f"copy{step}"})
        if random.random() < 0.5:
            rows = [row | {"id": str(at)} for at, row in enumerate(rows)]
        texts, answers = {row["id"]: row for row in save(rows)}, checks(campaign)
        about = [texts[each.question.detail["id"]] for each in answers]
        assert [each.value for each in answers] == list(map(truth, about))
        now = [(row["text"], each.worker) for row, each in zip(about, answers, strict=True)]
        assert sorted(now) == sorted(each for each in heard if each[0] in {row["text"] for row in rows})
    assert heard and campaign.run().reserved == 0 and not campaign.audit()


def test_a_state_that_is_lost_after_a_change_is_rebuilt_with_each_answer_on_its_row():
    rows, campaign = save([item(at) for at in range(40)]), start()
    campaign.tick()
    save([row | {"id": str(at)} for at, row in enumerate([item(99), *rows[::-1]])])
    then, answers = campaign.tick(), checks(campaign)
    assert then.rounds == 2
    (campaign.folder / "campaign.db").unlink()
    assert campaign.tick().spent >= then.spent
    assert {(a.question, a.worker, a.value) for a in answers} <= {
        (a.question, a.worker, a.value) for a in checks(campaign)
    }


def checks(campaign):
    return [each for each in campaign.log().answers if each.question.kind == "tuple"]


def test_another_file_under_the_same_ids_buys_nothing_until_it_is_accepted():
    rows, campaign = save([item(at) for at in range(20)]), start()
    cli("run c.toml")
    before = used()
    save([item(at + 101) | {"id": f"i{at}"} for at in range(20)])
    assert "may be another file" in cli("run c.toml", fails=True)
    save(rows)
    assert used() == before
    save([item(at + 101) | {"id": f"i{at}"} for at in range(20)])
    assert "0 answers are kept" in cli("amend c.toml") and not checks(campaign)
    cli("run c.toml")
    assert all(int(row["label"]) == truth(row) for row in exported("labels"))


def test_files_that_name_rows_may_name_removed_ones_but_must_follow_new_ids():
    rows = save([item(at) for at in range(20)])
    write("known.csv", [{"id": "i0", "label": 0}, {"id": "i3", "label": 1}])
    write("bot.csv", read("truth.csv"))
    start(LABEL + 'known = "known.csv"\n[[machines]]\nname = "bot"\nanswers = "bot.csv"\n')
    cli("tick c.toml")
    save(rows[1:])
    cli("tick c.toml")
    cli("check c.toml")
    save([row | {"id": f"i{at}"} for at, row in enumerate(rows[1:])])
    assert "label.known and machines" in cli("tick c.toml", fails=True)
    assert "but not the result" in cli("export c.toml --out out", fails=True)
    now = {f"item {row['id']}": truth(row) for row in read("items.csv")}
    answers = [row for row in read("out/answers.csv") if row["used"] == "1" and row["kind"] == "tuple"]
    assert answers and all(int(row["answer"]) == now[row["question"]] for row in answers)


def test_vectors_of_ones_own_must_follow_their_rows():
    rows, vectors = save([item(at) for at in range(20)]), np.random.default_rng(0).random((20, 4))
    np.save("v.npy", vectors)
    start(LABEL.replace('"none"', '"v.npy"'))
    cli("tick c.toml")
    save(rows[::-1])
    assert "wrong rows" in cli("tick c.toml", fails=True)
    np.save("v.npy", vectors[::-1])
    assert "rows reordered" in cli("tick c.toml")


@pytest.mark.parametrize("word", ["keep", "discard"])
def test_the_owner_says_whether_answers_stand_under_a_new_question_and_class(word):
    save([item(at) for at in range(30)], ("other", "pet"))
    write("codebook.csv", [{"label": "other"}, {"label": "pet"}])
    campaign = start(LABEL + 'codebook = "codebook.csv"\n')
    cli("run c.toml")
    with campaign.review() as review:
        review.label({each.ids: "pet" for each in review.draw(3)})
    before = len(checks(campaign))
    edit("c.toml", "Is it about a pet?", "What is it about?")
    write("codebook.csv", [{"label": "farm"}, {"label": "other"}])
    assert "class was removed" in cli("amend c.toml --earlier-answers keep", fails=True)
    write("codebook.csv", [{"label": "farm"}, {"label": "other"}, {"label": "pet"}])
    assert "--earlier-answers keep" in cli("tick c.toml", fails=True) and cli("amend c.toml", fails=True)
    cli(f"amend c.toml --earlier-answers {word}")
    log = campaign.log()
    assert (len(checks(campaign)), len(log.final), len(log.sample)) == ((before, 3, 3) if word == "keep" else (0, 0, 0))
    cli("run c.toml")
    recorded = {row["setting"]: row["new"] for row in exported("amendments")}
    assert checks(campaign) and (recorded["label.question"], recorded["earlier_answers"]) == ("What is it about?", word)


def test_working_alone_labels_follow_a_new_wording_on_request():
    save([item(at) for at in range(20)])
    campaign = start(head="", tail='[marketplace]\nkind = "solo"\n')
    with campaign.review() as review:
        review.label({"i1": "yes"})
    edit("c.toml", "a pet", "pets")
    assert not campaign.log().final
    cli("amend c.toml --earlier-answers keep")
    assert len(campaign.log().final) == 1


def test_several_variables_and_a_paid_machine_keep_what_they_have():
    rows = [item(at) for at in range(20)]
    write("items.csv", rows)
    write("codebook.csv", [{"variable": name, "label": label} for name in "ab" for label in "xy"])
    model = '[[machines]]\nname = "m"\nurl = "http://127.0.0.1:9/v1"\nmodel = "m"\n'
    model += 'input_price = "0.1"\noutput_price = "0.1"\n'
    campaign = start(LABEL + 'codebook = "codebook.csv"\n' + model, tail='[marketplace]\nkind = "simulated"\n')
    campaign.tick(), campaign.tick()
    before = len(checks(campaign))
    write("items.csv", [row | {"id": str(at)} for at, row in enumerate([item(50), *rows])])
    assert len(checks(campaign)) == before > 0
    campaign.tick()
    with campaign.desk() as desk:
        assert desk.books.store.one("SELECT count(*) FROM calls") == len(desk.log().machines["m"]) == 2 * 21


@pytest.mark.parametrize("dropped", [(), ("ref",), ("ref", "question", "text")])
def test_a_sheet_that_is_out_while_rows_are_renumbered_labels_the_rows_that_it_showed(dropped):
    rows = save([item(at) for at in range(20)])
    campaign = start(head="", tail='[marketplace]\nkind = "solo"\n')
    cli("review c.toml --out s.csv --count 8")
    removed, *sheet = read("s.csv")
    filled = [removed, *(row | {"label": truth(row)} for row in sheet)]
    write("s.csv", [{name: cell for name, cell in row.items() if name not in dropped} for row in filled])
    rows = [item(51), item(53), item(55), *(row for row in rows[::-1] if row["id"] != removed["id"])]
    texts = {row["id"]: row["text"] for row in save([row | {"id": f"i{at}"} for at, row in enumerate(rows)])}

    def labelled():
        return {texts[question.detail["id"]]: label for question, label in campaign.log().final.items()}

    if "text" in dropped:
        assert "an empty `ref`" in cli("review c.toml --from s.csv", fails=True) and not labelled()
        write("s.csv", [{"id": sheet[0]["id"], "label": 1, "ref": ""}])
        cli("review c.toml --from s.csv")
        assert labelled() == {texts[sheet[0]["id"]]: 1}
    else:
        cli("review c.toml --from s.csv")
        assert labelled() == {row["text"]: truth(row) for row in sheet}


def test_new_rows_had_no_chance_in_earlier_draws():
    rows, campaign = save([item(at) for at in range(120)]), start()
    cli("run c.toml")

    def check(count):
        cli(f"review c.toml --out s{count}.csv --count {count}")
        write(f"s{count}.csv", [row | {"label": truth(row)} for row in read(f"s{count}.csv")])
        cli(f"review c.toml --from s{count}.csv")
        return json.loads(cli("status c.toml --json"))["estimates"]["accuracy"]

    assert check(40)["low"] > 0.9
    chances = {row["id"]: float(row["sampling_probability"]) for row in exported("reviewed")}
    save(rows[10:] + [item(at) for at in range(200, 260)])
    left = {row["id"]: float(row["sampling_probability"]) for row in exported("reviewed")}
    assert left == pytest.approx({name: chance for name, chance in chances.items() if int(name[1:]) >= 10}, rel=1e-4)
    accuracy = campaign.outcome().summary.estimates["accuracy"]
    assert accuracy.basis == "review" and accuracy.low < 0.75
    assert "60 rows are newer than the sample" in cli("tick c.toml") + cli("status c.toml")
    assert check(60)["low"] > 0.85


@pytest.mark.parametrize("copies", [[(1, 1), (1, 0)], [(1,), (2,), (3,)]], ids=["two tables", "one table"])
def test_answers_on_pairs_outlast_new_rows_ids_order_and_columns(copies):
    generate(Path(), Shape(shop, copies, 0.3, 100))
    rows = read("left.csv")
    write("left.csv", rows[:-8])
    tables = '[match]\nleft = "left.csv"\n' + 'right = "right.csv"\n' * (len(copies[0]) == 2)
    campaign = start(tables, head='budget = "3.00"\n')
    campaign.tick(), campaign.tick()
    cli("review c.toml --out s.csv --count 10")
    pairs = [[*row.values()] for row in read("truth.csv")]
    pairs += [pair[::-1] for pair in pairs if len(copies[0]) == 1]
    write("s.csv", [row | {"label": int([row["left_id"], row["right_id"]] in pairs)} for row in read("s.csv")])
    cli("review c.toml --from s.csv")

    def tallied():
        with campaign.desk() as desk:
            return desk.job.labelling(desk.log()).tally.sum(), len(desk.log().final), len(desk.log().sample)

    before = tallied()
    write("left.csv", [row | {"id": f"x{row['id']}", "note": "new"} for row in rows[::-1]])
    assert tallied() == before and before[0] and before[1:] == (10, 10)
    write("left.csv", rows[::-1])
    assert "8 rows added, rows reordered" in cli("run c.toml")
    new = {row["id"] for row in rows[-8:]}
    assert any(new & {row["left_id"], row["right_id"]} for row in exported("matches")) and not campaign.audit()
    assert len({(row["question"], row["worker"]) for row in used()}) == len(used()) == tallied()[0]


@pytest.mark.parametrize("strategy", ["adaptive", "gs-chao"])
def test_entities_keep_their_places_as_the_domain_changes(strategy):
    names = [
        f"{one}{other}ville" for one in ("Ash", "Birch", "Cedar", "Dun", "Elm") for other in ("ford", "more", "wick")
    ]
    places = ["North", "South", "West"]
    write("truth.csv", [{"name": name, "area": places[at % 3]} for at, name in enumerate(names)])
    write("domain.csv", [{"area": place} for place in places])
    job = f'[gather]\nentity = "town"\nstrategy = "{strategy}"\n'
    job += 'domain = "domain.csv"\nattributes = { area = ["area"] }\n'
    campaign = start(job, head='budget = "6.00"\nmax_rounds = 6\n')
    for _ in range(4):
        campaign.tick()
    before = {(row["name"], row["area"]) for row in exported("entities")}
    write("domain.csv", [{"area": place} for place in ["East", *places]])
    assert {(row["name"], row["area"]) for row in exported("entities")} == before != set()
    write("domain.csv", [{"area": place} for place in ["East", *places[1:]]])
    cli("run c.toml")
    found = {(row["name"], row["area"]) for row in exported("entities") if row["area"] in ("East", *places[1:])}
    assert found and found <= {(row["name"], row["area"]) for row in read("truth.csv")}


def test_a_finished_gathering_checks_new_seeds():
    write("truth.csv", [{"name": name} for name in ("Ashford", "Birchmore", "Cedarwick", "Dunham")])
    write("seeds.csv", [{"name": "Ashford"}])
    start('[gather]\nentity = "town"\nseeds = "seeds.csv"\n', head='budget = "30.00"\n')
    cli("run c.toml")
    before = exported("answers")
    write("seeds.csv", [{"name": "Zembla"}, {"name": "Ashford"}])
    assert "seeds.csv has changed (1 row added)" in cli("run c.toml")
    after = exported("answers")
    assert after[: len(before)] == before and any("Zembla" in row["question"] for row in after)
    edit("c.toml", 'seeds = "seeds.csv"', "")
    cli("run c.toml")
