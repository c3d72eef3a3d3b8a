import pytest

from orchestrator.hits.cards import TextCard
from orchestrator.hits.screening import screening_test
from orchestrator.market.office import Office
from orchestrator.market.work import qualification_tests
from orchestrator.market.work.qualifications import LOCALE, satisfies
from orchestrator.mturk_formats import APPROVAL_RATE, APPROVED_HITS, namespace
from tests.market.harness import HOUR, refused, requirement

TEST, KEY = screening_test("Be careful.", [(f, TextCard("An animal?", "<otter>"), 1) for f in ("qa", "qb", "qc")])


@pytest.mark.parametrize(
    ("comparator", "values", "passing"),
    [
        ("LessThan", [2], [1]),
        ("LessThanOrEqualTo", [2], [1, 2]),
        ("GreaterThan", [2], [3]),
        ("GreaterThanOrEqualTo", [2], [2, 3]),
        ("EqualTo", [2], [2]),
        ("NotEqualTo", [2], [1, 3]),
        ("In", [1, 3], [1, 3]),
        ("NotIn", [1, 3], [2]),
        ("Exists", [], [1, 2, 3]),
        ("DoesNotExist", [], [None]),
    ],
)
def test_comparators(comparator, values, passing):
    wanted = {"Comparator": comparator, "IntegerValues": values}
    assert [score for score in (None, 1, 2, 3) if satisfies(score, wanted)] == passing


def test_granting_revoking_and_deleting(place):
    mturk, kind, ann = place.mturk, place.qualification(), place.worker()
    hers = {"QualificationTypeId": kind, "WorkerId": "AANN"}
    hit = place.hit(**requirement(kind, "GreaterThan", 5))
    with refused("QualificationTypeAlreadyExists", "already created a QualificationType with this name"):
        place.qualification()
    with refused("QualificationDoesNotExist", "does not exist"):
        mturk.get_qualification_score(**hers)
    assert ann.accept(hit).status == 403

    mturk.associate_qualification_with_worker(**hers, IntegerValue=6)
    assert mturk.get_qualification_score(**hers)["Qualification"]["IntegerValue"] == 6
    assert mturk.list_workers_with_qualification_type(QualificationTypeId=kind)["NumResults"] == 1
    ann.do(hit)
    mturk.disassociate_qualification_from_worker(**hers)
    with refused("InvalidQualificationState", "operation can be called with a status of: Granted"):
        mturk.get_qualification_score(**hers)
    assert ann.accept(place.hit(**requirement(kind, "Exists"))).status == 403

    assert mturk.list_qualification_types(MustBeRequestable=False, Query="zoo")["NumResults"] == 1
    mturk.delete_qualification_type(QualificationTypeId=kind)
    assert mturk.list_qualification_types(MustBeRequestable=False)["NumResults"] == 0
    assert place.qualification() != kind


@pytest.mark.parametrize(
    ("guarded", "listed", "preview"),
    [("Accept", True, 200), ("PreviewAndAccept", True, 403), ("DiscoverPreviewAndAccept", False, 403)],
)
def test_guarded_actions(place, guarded, listed, preview):
    hit, ann = place.hit(**requirement(place.qualification(), "Exists", ActionsGuarded=guarded)), place.worker()
    assert ("Animals" in ann.get("/").html) == listed
    assert (ann.get(f"/hit/{hit}").status, ann.get(f"/task/{hit}").status) == (preview, preview)
    assert ann.accept(hit, or_similar="1").status == 403


def test_system_qualifications(place, tmp_path):
    ann = place.worker()
    seasoned = place.hit(**requirement(APPROVED_HITS, "GreaterThanOrEqualTo", 1))
    local = place.hit(**requirement(LOCALE, "In", {"Country": "CA"}, {"Country": "US", "Subdivision": "NY"}))
    assert ann.accept(seasoned).status == ann.accept(local).status == 403
    place.mturk.reject_assignment(AssignmentId=ann.do(place.hit()), RequesterFeedback="No.")
    place.mturk.approve_assignment(AssignmentId=ann.do(place.hit(**requirement(APPROVAL_RATE, "EqualTo", 100))))
    ann.do(seasoned)
    with Office(tmp_path / "market") as office:
        office.invite(["AANN"], "us-tx")
        assert ann.accept(local).status == 403
        office.invite(["AANN"], "CA-ON")
    ann.do(local)


def test_a_block_stops_new_work_but_not_what_is_held(place):
    ann, hit = place.worker(), place.hit()
    held = ann.hold(place.hit())
    place.mturk.create_worker_block(WorkerId="AANN", Reason="Spam")
    assert place.mturk.list_worker_blocks()["WorkerBlocks"] == [{"WorkerId": "AANN", "Reason": "Spam"}]
    assert ann.submit(held).status == 200
    assert ann.accept(hit).status == ann.get(f"/task/{hit}").status == 403
    assert ann.post(f"/work/{held}/next").layout.frame is None
    place.mturk.delete_worker_block(WorkerId="AANN")
    ann.do(hit)


def test_a_test_is_marked_once_and_retaken_only_after_its_delay(place):
    kind = place.qualification(Test=TEST, AnswerKey=KEY, TestDurationInSeconds=600, RetryDelayInSeconds=HOUR)
    hit, ann = place.hit(**requirement(kind, "GreaterThanOrEqualTo", 80)), place.worker()
    assert ann.post(f"/test/{kind}", qa="1", qb="1", qc="1").status == 410
    invitation = ann.accept(hit)
    test = ann.browser.send(invitation, invitation.form("/qualify/"))
    assert "&lt;otter&gt;" in test.html and "AnswerScore" not in test.html
    assert "score is 67" in ann.browser.send(test, test.form("/test/"), {"qa": "1", "qb": "1", "qc": "0"}).html
    assert "score is 67" in ann.post(f"/test/{kind}", qa="1", qb="1", qc="1").html
    assert ann.post(f"/qualify/{kind}").status == ann.accept(hit).status == 403

    place.market.advance(HOUR)
    ann.post(f"/qualify/{kind}")
    ann.post(f"/test/{kind}", qa="1", qb="1", qc="1")
    ann.do(place.hit(**requirement(kind, "GreaterThanOrEqualTo", 80)))


def test_a_late_test_earns_nothing_but_can_be_taken_again(place):
    kind, ann = place.qualification(Test=TEST, AnswerKey=KEY, TestDurationInSeconds=600), place.worker()
    ann.post(f"/qualify/{kind}")
    place.market.advance(601)
    assert ann.post(f"/test/{kind}", qa="1").status == 410
    assert ann.post(f"/qualify/{kind}").form("/test/")
    assert "score is 33" in ann.post(f"/test/{kind}", qa="1").html
    assert ann.post(f"/qualify/{kind}").status == 403


def test_only_an_automatic_qualification_is_granted_for_the_asking(place):
    ann, automatic = place.worker(), place.qualification("Open", AutoGranted=True, AutoGrantedValue=7)
    assert ann.post(f"/qualify/{place.qualification()}").status == 403
    ann.post(f"/qualify/{automatic}")
    ann.do(place.hit(**requirement(automatic, "EqualTo", 7)))


def test_a_test_needs_a_sound_key(place):
    with refused("InvalidParameterValue", "AnswerKey"):
        place.qualification(Test=TEST, TestDurationInSeconds=600)
    with refused("XMLParseError", "AnswerScore"):
        place.qualification(Test=TEST, AnswerKey=KEY.replace("AnswerScore", "Score"), TestDurationInSeconds=600)


@pytest.mark.parametrize(
    ("mapping", "scores"),
    [
        ("", [5, -1, -1]),
        ("<ScaleMapping><SummedScoreMultiplier>2.0</SummedScoreMultiplier></ScaleMapping>", [10, -2, -2]),
        (
            "<RangeMapping><SummedScoreRange><InclusiveLowerBound>1</InclusiveLowerBound><InclusiveUpperBound>5"
            "</InclusiveUpperBound><QualificationValue>9</QualificationValue></SummedScoreRange>"
            "<OutOfRangeQualificationValue>0</OutOfRangeQualificationValue></RangeMapping>",
            [9, 0, 0],
        ),
    ],
)
def test_only_the_exact_selections_score(mapping, scores):
    key = (
        f'<AnswerKey xmlns="{namespace("AnswerKey")}"><Question><QuestionIdentifier>q</QuestionIdentifier>'
        "<AnswerOption><SelectionIdentifier>a</SelectionIdentifier><SelectionIdentifier>b</SelectionIdentifier>"
        "<AnswerScore>5</AnswerScore></AnswerOption><DefaultScore>-1</DefaultScore></Question>"
        f"<QualificationValueMapping>{mapping}</QualificationValueMapping></AnswerKey>"
    )
    assert [qualification_tests.score(key, [("q", each) for each in chosen]) for chosen in ("ba", "a", "abc")] == scores
