"""The requester API through stock boto3, against MTurk's documented behaviour."""

from email.utils import parsedate_to_datetime

import pytest

from orchestrator.mturk_formats import namespace
from testbed.market_load import html_question, stock
from tests.market.harness import DAY, HIT, HOUR, PAGE, refused, requirement


def test_a_hit_comes_back_as_it_was_sent(place):
    sent = HIT | {"Keywords": "zoo", "RequesterAnnotation": "batch 7", "MaxAssignments": 3}
    hit = place.mturk.create_hit(**sent)["HIT"]
    assert hit == place.mturk.get_hit(HITId=hit["HITId"])["HIT"]
    assert (hit["Expiration"] - hit["CreationTime"]).total_seconds() == sent.pop("LifetimeInSeconds")
    assert {name: hit[name] for name in sent} == sent
    assert (len(hit["HITId"]), hit["AutoApprovalDelayInSeconds"]) == (30, 30 * DAY)


def test_identical_values_give_the_same_type(place):
    values = {name: HIT[name] for name in ("Title", "Description", "AssignmentDurationInSeconds")}
    type_id = place.mturk.create_hit_type(**values, Reward="0.5")["HITTypeId"]
    assert place.mturk.create_hit(**HIT)["HIT"]["HITTypeId"] == type_id
    assert place.mturk.create_hit_type(**values, Reward="0.51")["HITTypeId"] != type_id
    with refused("HITTypeDoesNotExist"):
        place.mturk.create_hit_with_hit_type(HITTypeId="3NONE", LifetimeInSeconds=60, Question=PAGE)


def test_the_life_of_a_hit(place):
    mturk, hit, ann, bob = place.mturk, place.hit(MaxAssignments=2), place.worker(), place.worker("ABOB")
    first = ann.do(hit)
    assert place.state(hit) == ("Assignable", 1, 0, 0)
    second = bob.hold(hit)
    assert place.state(hit) == ("Unassignable", 0, 1, 0)
    assert len(place.assignments(hit)) == 1
    with refused("InvalidAssignmentState", "status of: null"):
        mturk.approve_assignment(AssignmentId=second)
    with refused("InvalidAssignmentState", "Reviewable,Approved,Rejected"):
        mturk.get_assignment(AssignmentId=second)
    with refused("InvalidHITState", "currently in the state 'Unassignable'"):
        mturk.delete_hit(HITId=hit)

    bob.submit(second)
    mturk.update_hit_review_status(HITId=hit)
    assert mturk.list_reviewable_hits()["HITs"] == []
    assert mturk.list_reviewable_hits(Status="Reviewing")["NumResults"] == 1
    mturk.update_hit_review_status(HITId=hit, Revert=True)
    with refused("InvalidHITState", "'Reviewable'"):
        mturk.delete_hit(HITId=hit)
    mturk.approve_assignment(AssignmentId=first)
    mturk.reject_assignment(AssignmentId=second, RequesterFeedback="Blank.")
    assert place.state(hit) == ("Reviewable", 0, 0, 2)
    rejected = mturk.list_assignments_for_hit(HITId=hit, AssignmentStatuses=["Rejected"])["Assignments"]
    assert [(each["RequesterFeedback"], "ApprovalTime" in each) for each in rejected] == [("Blank.", False)]

    mturk.delete_hit(HITId=hit)
    assert (place.state(hit)[0], mturk.list_hits()["HITs"]) == ("Disposed", [])
    with refused("AssignmentDoesNotExist", f"Assignment {first} does not exist."):
        mturk.get_assignment(AssignmentId=first)
    with refused("InvalidHITState", "'Disposed'"):
        mturk.delete_hit(HITId=hit)


def test_an_expired_hit_can_still_be_submitted_by_its_holder_and_can_be_reopened(place):
    hit, ann = place.hit(MaxAssignments=2), place.worker()
    held = ann.hold(hit)
    place.mturk.update_expiration_for_hit(HITId=hit, ExpireAt=0)
    assert place.state(hit) == ("Unassignable", 1, 1, 0)
    assert place.worker("ABOB").accept(hit).status == 409
    assert ann.submit(held).status == 200
    assert place.state(hit)[0] == "Reviewable"
    place.mturk.update_expiration_for_hit(HITId=hit, ExpireAt=place.market.now() + 60)
    assert place.state(hit)[0] == "Assignable"
    place.market.advance(60)
    assert place.state(hit)[0] == "Reviewable"


def test_approval_is_final_and_a_rejection_can_be_reversed_for_thirty_days(place):
    mturk, ann = place.mturk, place.worker()
    soon, late = ann.do(place.hit()), ann.do(place.hit())
    for assignment in (soon, late):
        mturk.reject_assignment(AssignmentId=assignment, RequesterFeedback="No.")
    with refused("InvalidAssignmentState", "status of: Submitted"):
        mturk.approve_assignment(AssignmentId=soon)
    mturk.approve_assignment(AssignmentId=soon, OverrideRejection=True)
    with refused("InvalidAssignmentState"):
        mturk.approve_assignment(AssignmentId=soon, OverrideRejection=True)
    with refused("InvalidAssignmentState"):
        mturk.reject_assignment(AssignmentId=soon, RequesterFeedback="No.")
    place.market.advance(31 * DAY)
    with refused("InvalidAssignmentState"):
        mturk.approve_assignment(AssignmentId=late, OverrideRejection=True)
    assert place.call("GetAccountBalance")["TotalCharged"] == "0.60"


@pytest.mark.parametrize("delay", [0, HOUR])
def test_unreviewed_work_is_approved_after_its_delay(place, delay):
    hit = place.hit(AutoApprovalDelayInSeconds=delay)
    place.worker().do(hit)
    assert place.assignments(hit)[0]["AssignmentStatus"] == ("Submitted" if delay else "Approved")
    place.market.advance(DAY)
    (assignment,) = place.assignments(hit)
    assert (assignment["ApprovalTime"] - assignment["SubmitTime"]).total_seconds() == delay


def test_tokens_stop_repeats_for_a_day(place):
    mturk, hit = place.mturk, place.hit(UniqueRequestToken="t")
    bonus = {"WorkerId": "AANN", "AssignmentId": place.worker().do(hit), "BonusAmount": "1", "Reason": "Good."}
    mturk.send_bonus(**bonus, UniqueRequestToken="t")
    more = {"HITId": hit, "NumberOfAdditionalAssignments": 2, "UniqueRequestToken": "t"}
    mturk.create_additional_assignments_for_hit(**more)
    with refused("HitAlreadyExists", f'The HIT with ID "{hit}" already exists.'):
        mturk.create_hit(**HIT, UniqueRequestToken="t")
    with refused("DuplicateCall", "idempotency"):
        mturk.send_bonus(**bonus, UniqueRequestToken="t")
    with refused("DuplicateCall"):
        mturk.create_additional_assignments_for_hit(**more)
    assert place.state(hit) == ("Assignable", 2, 0, 0)
    assert [each["BonusAmount"] for each in mturk.list_bonus_payments(HITId=hit)["BonusPayments"]] == ["1.00"]
    place.market.advance(DAY + 1)
    assert place.hit(UniqueRequestToken="t") != hit


def test_a_small_hit_cannot_grow_to_ten_slots(place):
    with refused("InvalidMaximumAssignmentsIncrease"):
        place.mturk.create_additional_assignments_for_hit(HITId=place.hit(), NumberOfAdditionalAssignments=9)


@pytest.mark.parametrize(
    ("reward", "slots", "charged"),
    [("0.01", 1, "0.02"), ("0.08", 1, "0.10"), ("0.50", 9, "0.60"), ("0.50", 10, "0.70")],
)
def test_fees(place, reward, slots, charged):
    place.mturk.approve_assignment(AssignmentId=place.worker().do(place.hit(Reward=reward, MaxAssignments=slots)))
    assert place.call("GetAccountBalance")["TotalCharged"] == charged


def test_funds_are_held_charged_and_released(place):
    def balance():
        reply = place.mturk.get_account_balance()
        return reply["AvailableBalance"], reply["OnHoldBalance"]

    place.market.set_balance(200)
    hit = place.hit(MaxAssignments=3)
    assert balance() == ("0.20", "1.80")
    with refused("InsufficientFunds", "insufficient funds"):
        place.mturk.create_hit(**HIT, UniqueRequestToken="refused")
    assignment = place.worker().do(hit)
    with refused("InsufficientFunds"):
        place.mturk.send_bonus(WorkerId="AANN", AssignmentId=assignment, BonusAmount="0.18", Reason="Good.")
    place.market.advance(HOUR)
    assert balance() == ("1.40", "0.60")
    place.mturk.approve_assignment(AssignmentId=assignment)
    assert balance() == ("1.40", "0.00")
    assert place.hit(UniqueRequestToken="refused")


@pytest.mark.parametrize("count", [0, 100, 101, 1001])
def test_every_page_with_items_has_a_token_and_the_empty_last_one_has_none(place, tmp_path, count):
    stock(tmp_path / "market", count)
    newest = place.hit() if count else None
    pages = list(place.mturk.get_paginator("list_hits").paginate(PaginationConfig={"PageSize": 100}))
    ids = [hit["HITId"] for page in pages for hit in page["HITs"]]
    assert len(ids) == len(set(ids)) == count + bool(newest)
    assert ids[:1] == [newest] * bool(newest)
    assert [("NextToken" in page, page["NumResults"] > 0) for page in pages] == [
        *[(True, True)] * (len(pages) - 1),
        (False, False),
    ]


def test_approving_between_pages_skips_nothing(place):
    hit = place.hit(MaxAssignments=25)
    done = [place.worker(f"A{number}").do(hit) for number in range(25)]
    approved = []
    for page in place.mturk.get_paginator("list_assignments_for_hit").paginate(
        HITId=hit, AssignmentStatuses=["Submitted"]
    ):
        for assignment in page["Assignments"]:
            place.mturk.approve_assignment(AssignmentId=assignment["AssignmentId"])
            approved.append(assignment["AssignmentId"])
    assert approved == done


def test_a_question_may_have_65535_bytes_and_no_more(place):
    room = 65_535 - len(html_question("é").encode())
    assert place.hit(Question=html_question("é" + "x" * room))
    with refused("InvalidParameterValue", "65,536 bytes"):
        place.mturk.create_hit(**HIT | {"Question": html_question("é" + "x" * (room + 1))})


def test_bad_values_are_refused_by_name_and_leave_nothing_behind(place):
    external = f'<ExternalQuestion xmlns="{namespace("ExternalQuestion")}"><ExternalURL>http://lab.invalid/'
    for change, code, wording in [
        ({"Title": "x" * 129}, "InvalidParameterValue", "Title"),
        ({"Reward": "0.005"}, "InvalidParameterValue", "Reward"),
        ({"Reward": "-1"}, "InvalidParameterValue", "Reward"),
        ({"LifetimeInSeconds": 29}, "InvalidParameterValue", "LifetimeInSeconds"),
        ({"MaxAssignments": 0}, "InvalidParameterValue", "MaxAssignments"),
        ({"RequesterAnnotation": "x" * 256}, "InvalidParameterValue", "RequesterAnnotation"),
        ({"Title": "\ud800"}, "InvalidParameterValue", "Title"),
        ({"Question": PAGE.replace("animal", "\ud800")}, "InvalidParameterValue", "Question"),
        ({"HITLayoutId": "3ABC"}, "InvalidParameterValue", "does not support"),
        ({"Question": html_question("😀")}, "ParameterValidationError", "QuestionXML"),
        ({"Question": html_question("a]]>b")}, "XMLParseError", ""),
        ({"Question": "<HTMLQuestion/>"}, "XMLParseError", "namespace"),
        ({"Question": PAGE.replace("<FrameHeight>0</FrameHeight>", "")}, "XMLParseError", "FrameHeight"),
        ({"Question": f'<!DOCTYPE a [<!ENTITY b "c">]>{PAGE}'}, "XMLParseError", "DTD"),
        (
            {"Question": f"{external}</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>"},
            "InvalidParameterValue",
            "https",
        ),
        (requirement("3NONE", "Exists"), "QualificationTypeDoesNotExist", ""),
        (requirement("000000000000000000L0", "GreaterThan"), "InvalidParameterValue", "IntegerValues"),
        (requirement("00000000000000000071", "LessThan", {"Country": "US"}), "InvalidParameterValue", "locale"),
    ]:
        with refused(code, wording):
            place.mturk.create_hit(**HIT | change)
    assert place.mturk.list_hits()["HITs"] == []


def test_errors_have_mturks_shape_and_replies_carry_the_markets_time(place):
    place.market.advance(400 * DAY)
    with pytest.raises(place.mturk.exceptions.RequestError) as caught:
        place.mturk.get_hit(HITId="3EXAMPLE")
    response, now = caught.value.response, place.market.now()
    assert response["Message"] == f"Hit 3EXAMPLE does not exist. ({now * 1000:.0f})"
    assert response["TurkErrorCode"] == "AWS.MechanicalTurk.HITDoesNotExist"
    assert response["ResponseMetadata"]["RequestId"]
    assert parsedate_to_datetime(response["ResponseMetadata"]["HTTPHeaders"]["date"]).timestamp() == now
    with refused("UnsupportedOperation", "NotifyWorkers"):
        place.mturk.notify_workers(Subject="Hi", MessageText="Hello", WorkerIds=["AANN"])
    with refused("InvalidParameterValue", "control character"):
        place.mturk.reject_assignment(AssignmentId="3EXAMPLE", RequesterFeedback="\x0b")
