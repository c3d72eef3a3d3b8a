import csv
import re
from dataclasses import replace
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator import Campaign
from orchestrator.campaign.results.report import worker_rows
from orchestrator.campaign.workers.roster import Worker
from orchestrator.money import Money
from orchestrator.questions import Answer, AnswerLog, Estimate, Question
from orchestrator.reports.charts import HEIGHT, WIDTH, curve
from orchestrator.votes.quality import assess


def words(path):
    return " ".join(unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", path.read_text(encoding="utf-8"))).split())


@pytest.mark.parametrize(
    ("name", "sections"),
    [
        ("dedupe", ["Result against spend", "Estimated recall", "What decided each match"]),
        ("label", ["Result against spend", "Rules", "What decided each label"]),
        ("gather", ["Discovery against spend", "Coverage by branch", "Some of the entities"]),
    ],
)
def test_a_report_has_its_jobs_sections_and_the_campaigns_own_figures(edit, name, sections):
    edit(f"{name}.toml", "seed = 1", "seed = 1\nmax_rounds = 3")
    edit(f"{name}.toml", 'instructions = """', 'instructions = """<script>AT&T</script>')
    campaign = Campaign(f"{name}.toml")
    status, page = campaign.run(), campaign.report()
    text, html = words(page), page.read_text(encoding="utf-8")
    for expected in (*sections, "A dry run", status.summary.headline, "<script>AT&T</script>"):
        assert expected in text
    assert f"We collected {status.answers:,} answers" in text
    assert f"The total cost was ${status.spent}" in text
    assert not re.search(r"<script|src=|href=|url\(", html)

    workers = [worker.worker for worker in campaign.workers()]
    assert not any(worker in html for worker in workers)
    named = words(campaign.report("named.html", worker_ids=True))
    assert all(worker in named for worker in workers)


def test_a_flag_does_not_give_away_another_workers_id():
    workers = [
        Worker(name, 50, 0.5, 9.0, Money(100), None, {"copying": f"answered as {other} did"}, "barred")
        for name, other in (("A1X", "A2Y"), ("A2Y", "A1X"))
    ]
    assert worker_rows(workers, worker_ids=False)[0].notes == ["barred", "answered as Worker 2 did"]


def test_the_branches_add_up_to_the_exported_entities(edit, folder):
    edit("gather.toml", "seed = 1", "seed = 1\nmax_rounds = 2")
    campaign = Campaign("gather.toml")
    campaign.run()
    campaign.export("out")
    with (folder / "out" / "entities.csv").open(encoding="utf-8-sig") as file:
        lakes = sum(row["kind"] == "lake" for row in csv.DictReader(file))
    assert lakes
    assert f"lake {lakes} " in words(campaign.report()).partition("Coverage by branch")[2]


def test_a_campaign_that_has_not_started_has_a_report_that_says_so(cli, folder):
    cli("report", "match.toml", "--out", "new/page.html")
    assert "This campaign is new" in words(folder / "new" / "page.html")


@given(st.lists(st.tuples(st.floats(0, 1e6), st.floats(0, 1)), min_size=1), st.sampled_from([1, 7, 10**6]))
def test_a_curve_stays_inside_its_frame(points, scale):
    estimates = [(x, Estimate(y * scale, y * scale / 2, scale)) for x, y in sorted(points)]
    svg = str(curve(estimates, across="spend", title="found", share=scale == 1))
    for pair in " ".join(re.findall(r'points="(.*?)"', svg)).split():
        x, y = map(float, pair.split(","))
        assert 0 <= x <= WIDTH
        assert 0 <= y <= HEIGHT


def test_a_curve_that_stays_below_one_fills_its_frame():
    svg = curve([(0, Estimate(0, 0, 0)), (4, Estimate(0.25, 0.2, 0.28))], across="spend", title="hours")
    assert re.findall(r'"end">(.*?)<', svg) == ["0", "0.1", "0.2", "0.3"]


@pytest.mark.parametrize("name", ["match", "label", "codebook", "list"])
def test_no_estimate_is_shown_before_anybody_has_answered(cli, folder, name):
    cli("tick", f"{name}.toml")
    cli("report", f"{name}.toml", "--out", "page.html")
    for text in (words(folder / "page.html"), cli("status", f"{name}.toml")):
        assert not re.search(r"\d%|at least|precision|wage", text, re.IGNORECASE)


def test_a_solo_result_says_how_little_was_labelled_by_hand(cli, edit, folder):
    edit("label.toml", "[simulation]", '[marketplace]\nkind = "solo"\n[simulation]')
    truth = (folder / "data/acquisitions/truth.csv").read_text().splitlines()
    (folder / "mine.csv").write_text("\n".join(truth[:21]))
    cli("review", "label.toml", "--from", "mine.csv")
    cli("report", "label.toml", "--out", "page.html")
    for text in (words(folder / "page.html"), cli("status", "label.toml")):
        assert "800 items labelled: 20 decided by hand, and any others by a model" in text


def test_a_worker_with_few_answers_has_no_accuracy():
    answers = [Answer(Question("tuple", str(at), 5.0), "busy", 1, 1, 5.0) for at in range(20)]
    answers += [replace(each, worker="passing") for each in answers[:3]]
    accuracy = {each.worker: each.accuracy for each in assess(AnswerLog(tuple(answers)), {}, {})}
    assert accuracy["passing"] is None and accuracy["busy"] > 0.5
