"""The operations on submitted work and on money."""

import json
from typing import Literal, get_args

from orchestrator.market.refusals import RequestError, invalid, wrong_status
from orchestrator.market.requester import shapes
from orchestrator.market.requester.hit_operations import describe_hit
from orchestrator.market.requester.operations import PAGE_SIZE, Operations
from orchestrator.market.requester.shapes import Id, PageSize, PageToken, Reply, dollars, present
from orchestrator.market.storage.store import Row
from orchestrator.money import to_cents

Status = Literal["Submitted", "Approved", "Rejected"]


class AssignmentOperations(Operations):
    def get_account_balance(self) -> Reply:
        accounts = self._market.accounts
        return {
            "AvailableBalance": dollars(accounts.available()),
            "OnHoldBalance": dollars(accounts.on_hold()),
            "AccountId": self._market.id,
            "FeePercent": str(accounts.fees.percent),
            "LargeHitFeePercent": str(accounts.fees.large_hit_percent),
            "MinimumFee": dollars(accounts.fees.minimum),
            "TotalCharged": dollars(accounts.charged()),
            "InvitedWorkers": self._market.workers.invited(),
        }

    def get_assignment(self, assignment_id: Id) -> Reply:
        assignment = self._submitted(assignment_id)
        hit = self._market.hits.get(assignment["hit_id"])
        return {"Assignment": _describe(assignment), "HIT": describe_hit(hit, self._market.hits.question(hit))}

    def list_assignments_for_hit(
        self,
        hit_id: Id,
        assignment_statuses: list[Status] | None = None,
        max_results: PageSize = PAGE_SIZE,
        next_token: PageToken | None = None,
    ) -> Reply:
        params = (self._market.hits.get(hit_id)["number"], json.dumps(assignment_statuses or get_args(Status)))
        query = "SELECT * FROM work WHERE hit = ? AND NOT disposed AND status IN (SELECT value FROM json_each(?))"
        return self._page("Assignments", _describe, query, params, max_results, next_token)

    def approve_assignment(
        self, assignment_id: Id, requester_feedback: shapes.Feedback | None = None, override_rejection: bool = False
    ) -> None:
        assignment = self._existing(assignment_id)
        self._market.assignments.approve(assignment, requester_feedback, override=override_rejection)

    def reject_assignment(self, assignment_id: Id, requester_feedback: shapes.Feedback) -> None:
        self._market.assignments.reject(self._existing(assignment_id), requester_feedback)

    def send_bonus(
        self,
        worker_id: shapes.Name,
        assignment_id: Id,
        bonus_amount: shapes.Amount,
        reason: shapes.Reason,
        unique_request_token: shapes.Token | None = None,
    ) -> None:
        self._only_once("SendBonus", unique_request_token)
        assignment = self._submitted(assignment_id)
        if assignment["worker"] != worker_id:
            raise invalid(f"Assignment {assignment_id} was not done by worker {worker_id}.")
        if not (amount := to_cents(bonus_amount)):
            raise invalid("BonusAmount must be at least 0.01.")
        self._market.accounts.pay_bonus(assignment, amount, reason)

    def list_bonus_payments(
        self,
        hit_id: Id | None = None,
        assignment_id: Id | None = None,
        max_results: PageSize = PAGE_SIZE,
        next_token: PageToken | None = None,
    ) -> Reply:
        if hit_id and not assignment_id:
            among, which = "SELECT id FROM assignments WHERE hit = ?", self._market.hits.get(hit_id)["number"]
        elif assignment_id and not hit_id:
            among, which = "?", self._existing(assignment_id)["id"]
        else:
            raise invalid("Give either HITId or AssignmentId.")
        query = f"SELECT * FROM payments WHERE kind = 'bonus' AND assignment_id IN ({among})"
        return self._page("BonusPayments", _describe_bonus, query, (which,), max_results, next_token)

    def _existing(self, assignment_id: str) -> Row:
        assignment = self._market.assignments.find(assignment_id)
        if not assignment or not assignment["live"] or assignment["disposed"]:
            raise RequestError("AssignmentDoesNotExist", f"Assignment {assignment_id} does not exist.")
        return assignment

    def _submitted(self, assignment_id: str) -> Row:
        assignment = self._existing(assignment_id)
        if assignment["status"] == "Held":
            raise wrong_status("InvalidAssignmentState", "Reviewable,Approved,Rejected")
        return assignment


def _describe(assignment: Row) -> Reply:
    status = assignment["status"]
    return present(
        AssignmentId=assignment["id"],
        WorkerId=assignment["worker"],
        HITId=assignment["hit_id"],
        AssignmentStatus=status,
        AutoApprovalTime=assignment["auto_approval_at"],
        AcceptTime=assignment["accepted_at"],
        SubmitTime=assignment["submitted_at"],
        ApprovalTime=assignment["reviewed_at"] if status == "Approved" else None,
        RejectionTime=assignment["reviewed_at"] if status == "Rejected" else None,
        Deadline=assignment["deadline"],
        Answer=assignment["answer"],
        RequesterFeedback=assignment["feedback"],
    )


def _describe_bonus(payment: Row) -> Reply:
    return {
        "WorkerId": payment["worker"],
        "BonusAmount": dollars(payment["amount"]),
        "AssignmentId": payment["assignment_id"],
        "Reason": payment["reason"],
        "GrantTime": payment["granted_at"],
    }
