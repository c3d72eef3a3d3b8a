"""The gateway to any marketplace that serves MTurk's requester API."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import islice
from typing import Any

from orchestrator.campaign.marketplaces.gateway import Gateway, Refused, suppress_refusal
from orchestrator.campaign.records import (
    Account,
    Assignment,
    Bonus,
    Extensions,
    HitType,
    NewHit,
    Outlook,
    RemoteHit,
    Requirement,
    Tally,
    Team,
)
from orchestrator.errors import OrchestratorError, TryAgain
from orchestrator.images import THREADS, ImageFile
from orchestrator.marketplaces.mturk.client import MturkClient
from orchestrator.money import Fees, to_cents, to_decimal

AUTO_APPROVAL_SECONDS = 3 * 86_400  # workers are paid even if the campaign never ticks again
TEST_SECONDS = 1800
FEWEST_IN_BULK = 15  # a page of a hundred HITs costs about as much as this many calls


class MturkGateway(Gateway):
    """Adds the calls that pay and bar workers. Like the rest, each can safely be repeated."""

    def __init__(self, client: MturkClient, *, ours: bool) -> None:
        """`ours`: the endpoint is our own market, which has extensions."""
        self.client, self.ours = client, ours
        self._types: dict[HitType, str] = {}

    def now(self) -> float:
        return self.client.now()

    def account(self) -> Account:
        reply = self.client.call("GetAccountBalance")
        if "AvailableBalance" not in reply:
            raise OrchestratorError(f"{self.client.url} does not serve MTurk's API. Check marketplace.url.")
        balance = to_cents(reply["AvailableBalance"])
        if "AccountId" not in reply:
            return Account(self.client.key_id, balance)
        percents = (Decimal(str(reply[name])) for name in ("FeePercent", "LargeHitFeePercent"))
        fees = Fees(next(percents), next(percents), to_cents(reply["MinimumFee"]))
        return Account(reply["AccountId"], balance, fees, to_cents(reply["TotalCharged"]), reply.get("InvitedWorkers"))

    # HITs

    def publish(self, hit: NewHit) -> str:
        """The HIT's id. For 24 hours, a repeat of its token gives the same HIT."""
        hit_type = self._type_id(hit.type)
        try:
            reply = self.client.call(
                "CreateHITWithHITType",
                HITTypeId=hit_type,
                Question=hit.page,
                MaxAssignments=hit.slots,
                LifetimeInSeconds=hit.lifetime,
                RequesterAnnotation=hit.annotation,
                UniqueRequestToken=hit.token,
                **(_members(hit.extensions) if self.ours else {}),
            )
        except Refused as refusal:
            if not refusal.because("HitAlreadyExists"):
                raise
            if quoted := re.search(r'ID "([A-Z0-9]+)"', str(refusal)):
                with suppress_refusal("HITDoesNotExist"):
                    if self.hit(quoted[1]).annotation != hit.annotation:
                        raise Refused("Another copy of this campaign has bought first.", "Overtaken") from None
                    return quoted[1]
            if twin := next((old for old in self.hits() if old.annotation == hit.annotation), None):
                return twin.id
            raise TryAgain("The marketplace has a HIT of ours that it does not list yet.") from None
        return str(reply["HIT"]["HITId"])

    def hit(self, hit_id: str) -> RemoteHit:
        return _hit(self.client.call("GetHIT", HITId=hit_id)["HIT"])

    def hits(self) -> Iterator[RemoteHit]:
        """Only our own market promises newest first."""
        return map(_hit, self.client.listing("ListHITs", "HITs"))

    def hits_in_bulk(self, hit_ids: Set[str]) -> dict[str, RemoteHit]:
        """Those of many recent HITs that can be had by the hundred, which is cheaper than a call for each."""
        if not self.ours or len(hit_ids) < FEWEST_IN_BULK:
            return {}
        newest = islice(self.hits(), 2 * len(hit_ids))
        return {hit.id: hit for hit in islice((hit for hit in newest if hit.id in hit_ids), len(hit_ids))}

    def tally(self, annotation_part: str) -> Tally | None:
        if not self.ours:
            return None
        raw = self.client.call("GetTally", AnnotationPart=annotation_part)
        return Tally(raw["NumberOfHITs"], raw["Digest"], raw["NumberSubmitted"], to_cents(raw["Paid"]))

    def receipt(self, hit_id: str) -> str | None:
        return self.client.call("GetReceipt", HITId=hit_id).get("Receipt") if self.ours else None

    def claim(self, names: list[str], holder: str) -> list[str]:
        """Those of the names that no other holder has claimed within a day."""
        return list(self.client.call("Claim", Names=names, Holder=holder)["Names"])

    def expire(self, hit_id: str) -> None:
        with suppress_refusal("HITDoesNotExist", "InvalidHITState", "DuplicateCall"):
            self.client.call("UpdateExpirationForHIT", HITId=hit_id, ExpireAt=0)

    def _type_id(self, hit_type: HitType) -> str:
        if hit_type not in self._types:
            self._types[hit_type] = self.client.call(
                "CreateHITType",
                Title=hit_type.title[:128],
                Description=hit_type.description[:2000],
                Reward=str(to_decimal(hit_type.reward)),
                AssignmentDurationInSeconds=hit_type.seconds_allowed,
                AutoApprovalDelayInSeconds=AUTO_APPROVAL_SECONDS,
                QualificationRequirements=[_requirement(each) for each in hit_type.requirements],
            )["HITTypeId"]
        return self._types[hit_type]

    # Assignments and pay

    def assignments(self, hit_id: str, slots: int | None = None) -> list[Assignment]:
        """Knowing `slots` saves a call."""
        listing = self.client.listing("ListAssignmentsForHIT", "Assignments", HITId=hit_id)
        return [_assignment(raw) for raw in islice(listing, slots)]

    def approve(self, assignment_id: str) -> str:
        """The status afterwards: Approved, Rejected (by a person), Lost, or Submitted if the marketplace lags."""
        try:
            self.client.call("ApproveAssignment", AssignmentId=assignment_id)
            return "Approved"
        except Refused as refusal:
            if self.ours and refusal.because("AssignmentDoesNotExist"):
                return "Lost"
            if not refusal.because("InvalidAssignmentState"):
                raise
        return _assignment(self.client.call("GetAssignment", AssignmentId=assignment_id)["Assignment"]).status

    def send_bonus(self, worker: str, bonus: Bonus, token: str) -> None:
        with suppress_refusal("DuplicateCall"):
            self.client.call(
                "SendBonus",
                WorkerId=worker,
                AssignmentId=bonus.assignment_id,
                BonusAmount=str(to_decimal(bonus.amount)),
                Reason=bonus.reason,
                UniqueRequestToken=token,
            )

    def bonuses(self, hit_id: str) -> list[Bonus]:
        listing = self.client.listing("ListBonusPayments", "BonusPayments", HITId=hit_id)
        return [Bonus(raw["AssignmentId"], to_cents(raw["BonusAmount"]), raw["Reason"]) for raw in listing]

    # Only on our own market

    def team(self, requirements: Sequence[Requirement]) -> Team:
        wanted = list(map(_requirement, requirements))
        reply = self.client.call("ListAvailableWorkers", QualificationRequirements=wanted)
        able = reply["Workers"]
        members = frozenset(each["WorkerId"] for each in [each for each in able if each["Present"]] or able)
        idle = sum(each["Idle"] for each in able)
        return Team(members, len(able) - len(members), reply["NumUnqualified"], idle, reply["InvitedNames"])

    def send_images(self, names: Sequence[str], find: Callable[[str], ImageFile]) -> None:
        missing = self.client.call("ListMissingImages", Names=names)["Names"]
        with ThreadPoolExecutor(THREADS) as pool:
            for name, content in zip(missing, pool.map(ImageFile.copy, map(find, missing)), strict=True):
                self.client.call("PutImage", Name=name, Content=b64encode(content).decode())

    def announce(self, project: str, outlook: Outlook, requirements: Sequence[Requirement]) -> None:
        wanted = list(map(_requirement, requirements))
        self.client.call("SetProjectStatus", Name=project, Status=outlook, QualificationRequirements=wanted)

    # Qualifications

    def qualification(self, name: str, description: str, test: tuple[str, str] | None = None) -> str:
        scored = {"Test": test[0], "AnswerKey": test[1], "TestDurationInSeconds": TEST_SECONDS} if test else {}
        with suppress_refusal("QualificationTypeAlreadyExists"):
            members = {"Name": name, "Description": description, "QualificationTypeStatus": "Active", **scored}
            reply = self.client.call("CreateQualificationType", **members)
            return str(reply["QualificationType"]["QualificationTypeId"])
        mine = {"Query": name, "MustBeRequestable": False, "MustBeOwnedByCaller": True}
        for raw in self.client.listing("ListQualificationTypes", "QualificationTypes", **mine):
            if raw["Name"] == name:
                return str(raw["QualificationTypeId"])
        raise TryAgain(f"The marketplace has the qualification {name!r}, but does not list it yet.")

    def grant(self, qualification: str, worker: str) -> None:
        self.client.call(
            "AssociateQualificationWithWorker",
            QualificationTypeId=qualification,
            WorkerId=worker,
            IntegerValue=1,
            SendNotification=False,
        )

    def revoke(self, qualification: str, worker: str) -> None:
        with suppress_refusal("QualificationDoesNotExist", "InvalidQualificationState"):
            self.client.call("DisassociateQualificationFromWorker", QualificationTypeId=qualification, WorkerId=worker)


def _hit(raw: Any) -> RemoteHit:
    return RemoteHit(
        id=raw["HITId"],
        annotation=raw.get("RequesterAnnotation", ""),
        reward=to_cents(raw["Reward"]),
        slots=raw["MaxAssignments"],
        created_at=raw["CreationTime"],
        submitted=raw["MaxAssignments"] - raw["NumberOfAssignmentsAvailable"] - raw["NumberOfAssignmentsPending"],
        deleted=raw["HITStatus"] == "Disposed",
        claimable=raw["HITStatus"] in {"Assignable", "Unassignable"},
    )


def _assignment(raw: Any) -> Assignment:
    accepted, submitted = round(raw["AcceptTime"], 6), round(raw["SubmitTime"], 6)
    return Assignment(
        id=raw["AssignmentId"],
        worker=raw["WorkerId"],
        status=raw["AssignmentStatus"],
        seconds=round(submitted - accepted, 3),
        submitted_at=submitted,
        answer=raw.get("Answer", ""),
    )


def _requirement(requirement: Requirement) -> dict[str, object]:
    values = {} if requirement.value is None else {"IntegerValues": [requirement.value]}
    return {"QualificationTypeId": requirement.qualification, "Comparator": requirement.comparator, **values}


def _members(extensions: Extensions) -> dict[str, object]:
    members: dict[str, object] = {
        "ExclusionKeys": extensions.exclusion_keys,
        "ExcludedWorkers": extensions.excluded_workers,
        "ExpectedSeconds": extensions.expected_seconds,
        "Allowance": dict(zip(("Name", "Uses", "Limit"), extensions.allowance or (), strict=False)),
        "Pool": extensions.pool,
        "Receipt": extensions.receipt,
        "PaidElsewhere": extensions.pool is not None,
    }
    return {name: value for name, value in members.items() if value}
