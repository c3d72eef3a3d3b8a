"""`orchestrator market ...`, mostly against a market that is being served."""

import csv
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from orchestrator.cli.main import main
from orchestrator.inputs.credentials import Credentials
from orchestrator.market.office import Office
from testbed.market_load import Worker as BusyWorker
from testbed.market_load import damage, drive, served, stock
from tests.market.harness import Worker, client_for, refused


def run(folder, command, *arguments, status=0):
    result = CliRunner().invoke(main, ["market", command, "--state", str(folder), *map(str, arguments)])
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def market(place, tmp_path):
    with Office(tmp_path / "market") as office:
        office.set_address(place.url)
    return lambda *arguments, **options: run(tmp_path / "market", *arguments, **options)


def invited(place, market, *arguments):
    return Worker(place.stranger(), market("invite", *arguments).split()[-1])


def test_serve_makes_keys_and_links_and_keeps_them_private(tmp_path):
    folder = tmp_path / "market"
    with served(folder, "--invite", "Ann") as server:
        keys = json.loads(run(folder, "keys", "--json"))
        assert client_for(server.url, *keys.values()).get_account_balance()["OnHoldBalance"] == "0.00"
        link = (folder / "links.csv").read_text().split(",")[-1].strip()
        assert link.startswith(server.url) and BusyWorker(link).page.status == 200
        assert not any(path.stat().st_mode & 0o077 for path in [folder, *folder.glob("*")] if path.stat().st_size)
        server.process.send_signal(signal.SIGINT)
        printed = server.process.communicate()[0] + (tmp_path / "server.log").read_text()
    assert server.process.returncode == 0
    assert "keys.env" in printed and keys["secret_access_key"] not in printed and link[-32:] not in printed
    assert Credentials(folder / "keys.env").get("ORCHESTRATOR_MARKET_SECRET") == keys["secret_access_key"]


def test_a_port_in_use_and_a_mistyped_folder_are_explained(place, tmp_path):
    assert "another --host or --port" in run(tmp_path / "new", "serve", "--port", place.url.split(":")[2], status=1)
    assert "no market in" in run(tmp_path / "new", "payroll", status=1)


def test_renewed_keys_replace_the_old_and_keep_the_owners_lines(place, market, tmp_path):
    market("keys")
    with (tmp_path / "market/keys.env").open("a") as file:
        file.write("OTHER=1\n")
    printed = market("keys", "--renew")
    assert (tmp_path / "market/keys.env").read_text() == printed + "OTHER=1\n"
    with refused("UnrecognizedClientException"):
        place.mturk.get_account_balance()


def test_a_revoked_link_stops_working_but_the_earnings_stay(place, market):
    ann, hit = invited(place, market, "Zoë Ann"), place.hit()
    assert invited(place, market, " ZOË  ann").link == ann.link
    place.mturk.approve_assignment(AssignmentId=ann.do(place.hit()))
    held = ann.hold(hit)
    market("revoke", "zoë ann")
    assert [page.status for page in (ann.get(ann.link), ann.get("/"), ann.submit(held))] == [404, 401, 410]
    assert place.state(hit)[0] == "Assignable"
    assert "0.50" in market("payroll") and "no link" in market("workers")
    assert "$0.50" in invited(place, market, "Zoë Ann").get("/earnings").html
    assert "Nobody here" in market("revoke", "Bob", status=1)


def test_the_open_link_gives_each_newcomer_their_own_account(place, market):
    link, browser = market("invite", "--open").split()[-1], place.stranger()
    assert browser.open(link, {"name": " "}).status == 400
    welcome = browser.open(link, {"name": "Ann"})
    assert place.stranger().open(link, {"name": "ann"}).status == 409
    bob = place.stranger()
    assert bob.open(link, {"name": "Bob"}).status == 200

    ann = invited(place, market, "Ann")
    assert ann.link not in welcome.html  # anybody can call themselves Ann
    assert browser.open(place.url + "/").status == 401
    assert len(market("workers").splitlines()) == 1 + 2

    market("revoke", "--open")
    assert place.stranger().open(link).status == 404
    assert "withdrawn" in bob.open(place.url + "/").html
    assert ann.get("/").status == 200


def test_a_double_tap_on_join_makes_one_account(place, market):
    form = place.stranger().open(market("invite", "--open").split()[-1])
    first, second = (place.stranger().send(form, form.layout.forms[0], {"name": "Ann"}) for _ in range(2))
    assert "/join/" in first.html and first.html == second.html
    assert len(market("workers").splitlines()) == 1 + 1


def test_no_hit_is_shown_before_consent_and_a_new_text_is_asked_again(place, market, tmp_path):
    hit, ann, text = place.hit(), place.worker(), tmp_path / "consent.txt"
    for version in ("We record <answers>.", "We record times too."):
        text.write_text(version)
        market("consent", text)
        assert all("nimal" not in ann.get(path).html for path in ("/", f"/hit/{hit}", f"/task/{hit}"))
        assert ann.accept(hit).status == 403
        page = ann.get("/")
        assert "Animals" in ann.browser.send(page, page.form("/consent")).html


def test_marking_a_payroll_paid_settles_what_it_listed_and_only_once(place, market, tmp_path):
    ann, bob, file = invited(place, market, "=Ann"), place.worker("ABOB"), tmp_path / "payroll.csv"
    first, later, unreviewed = ann.do(place.hit()), ann.do(place.hit(Reward="0.07")), bob.do(place.hit())
    place.mturk.approve_assignment(AssignmentId=first)
    place.mturk.send_bonus(WorkerId="ABOB", AssignmentId=unreviewed, BonusAmount="1.10", Reason="Good.")
    market("payroll", "--out", file)
    rows = list(csv.reader(file.read_text().splitlines()))
    assert [row[1:3] for row in rows] == [["name", "owed"], ["'=Ann", "0.50"], ["ABOB", "1.10"]]
    assert file.stat().st_mode & 0o077 == 0
    place.mturk.approve_assignment(AssignmentId=later)

    edited = tmp_path / "edited.csv"
    edited.write_text(file.read_text().replace("1.10", "1.00"))
    assert "line 3" in market("mark-paid", edited, status=1)
    edited.write_text("\n".join(";".join(row) for row in rows[:2]).replace("0.50", "0,5"))  # a German Excel
    assert "$0.50 as paid to 1" in market("mark-paid", edited)
    assert "$1.10 as paid to 1" in market("mark-paid", file)
    assert "Nothing new" in market("mark-paid", file)
    assert market("payroll").splitlines()[1].split()[1:3] == ["=Ann", "0.07"]


def test_sixteen_workers_two_requesters_and_an_export_share_the_database(tmp_path):
    folder, hits, slots, done = tmp_path / "market", 40, 3, threading.Event()
    stock(folder, hits, slots)

    def review(mturk):
        last = False
        while not last:
            last = done.is_set()
            for hit in mturk.list_reviewable_hits(MaxResults=100)["HITs"]:
                if hit["NumberOfAssignmentsCompleted"] < slots:
                    for each in mturk.list_assignments_for_hit(HITId=hit["HITId"])["Assignments"]:
                        try:
                            mturk.approve_assignment(AssignmentId=each["AssignmentId"])
                        except mturk.exceptions.RequestError as error:
                            assert "status of: Submitted" in str(error)

    with served(folder) as server, Office(folder) as office, ThreadPoolExecutor() as pool:
        reviews = [pool.submit(review, client_for(server.url, *office.keys())) for _ in range(2)]
        work = pool.submit(drive, [BusyWorker(link) for link in server.links(16)], 120)
        work.add_done_callback(lambda _: done.set())
        while not done.wait(0.02):
            office.payroll()
        tally = work.result()
        assert [each.result() for each in reviews] == [None, None]
        assert sum(row[2] for row in office.payroll().rows) * 100 == 5 * hits * slots
    assert (len(tally.acknowledged), tally.refused, tally.failures) == (hits * slots, 0, [])
    assert damage(folder, tally) == (0, 0)


def test_a_killed_server_keeps_every_submission_that_it_acknowledged(tmp_path):
    folder = tmp_path / "market"
    stock(folder, 200)
    with served(folder) as server:

        class Saboteur(BusyWorker):
            def do_one(self, answer):
                if answer.endswith(" 5"):
                    server.process.kill()
                return super().do_one(answer)

        tally = drive([Saboteur(link) for link in server.links(8)], 120)
    assert len(tally.acknowledged) >= 5 and len(tally.failures) == 8
    assert damage(folder, tally) == (0, 0)
