"""The operations on HITs and their types."""

import json
from typing import Annotated, Literal

from pydantic import Field

from orchestrator.market.refusals import RequestError, invalid
from orchestrator.market.requester import shapes
from orchestrator.market.requester.operations import PAGE_SIZE, Operations
from orchestrator.market.requester.shapes import Id, PageSize, PageToken, Reply, dollars, present
from orchestrator.market.storage.store import Row
from orchestrator.market.work.hits import HitExtensions
from orchestrator.market.work.projects import ProjectStatus
from orchestrator.market.work.qualifications import LOCALE, ORDERINGS, VOUCHED, WORKED_OUT
from orchestrator.money import to_cents

ExpectedSeconds = Annotated[float, Field(ge=0, le=shapes.YEAR)]
Receipt = Annotated[str, Field(max_length=400_000)]


def describe_hit(hit: Row, question: str | None = None) -> Reply:
    return present(
        HITId=hit["id"],
        HITTypeId=hit["type_id"],
        HITGroupId=hit["type_id"],
        CreationTime=hit["created_at"],
        Title=hit["title"],
        Description=hit["description"],
        Question=question,
        Keywords=hit["keywords"] or None,
        HITStatus=hit["status"],
        MaxAssignments=hit["slots"],
        Reward=dollars(hit["reward"]),
        AutoApprovalDelayInSeconds=hit["approval_delay"],
        Expiration=hit["expires_at"],
        AssignmentDurationInSeconds=hit["duration"],
        RequesterAnnotation=hit["annotation"],
        QualificationRequirements=json.loads(hit["requirements"]),
        HITReviewStatus="NotReviewed",
        NumberOfAssignmentsPending=hit["held"],
        NumberOfAssignmentsAvailable=hit["free"],
        NumberOfAssignmentsCompleted=hit["reviewed"],
    )


class HitOperations(Operations):
    """CreateHIT is CreateHITType followed by CreateHITWithHITType, and the endpoint serves it as such."""

    def create_hit_type(
        self,
        title: shapes.Title,
        description: shapes.Description,
        reward: shapes.Amount,
        assignment_duration_in_seconds: shapes.Duration,
        auto_approval_delay_in_seconds: shapes.Delay = shapes.MONTH,
        keywords: shapes.Keywords = "",
        qualification_requirements: shapes.Requirements | None = None,
    ) -> Reply:
        requirements = self._as_json(qualification_requirements)
        timing = (assignment_duration_in_seconds, auto_approval_delay_in_seconds)
        values = (title, description, keywords, to_cents(reward), *timing, requirements)
        type_id = self._store.make_id("type", *values)
        self._store.run("INSERT OR IGNORE INTO hit_types VALUES (?, ?, ?, ?, ?, ?, ?, ?)", type_id, *values)
        return {"HITTypeId": type_id}

    def set_project_status(
        self, name: shapes.Name, status: ProjectStatus, qualification_requirements: shapes.Requirements | None = None
    ) -> None:
        self._market.projects.set_status(name, status, self._as_json(qualification_requirements))

    def list_available_workers(self, qualification_requirements: shapes.Requirements | None = None) -> Reply:
        able = self._market.projects.available(self._as_json(qualification_requirements))
        linked = self._market.workers.with_links()
        return {
            "Workers": [{"WorkerId": each.worker, "Present": each.present, "Idle": each.idle} for each in able],
            "NumUnqualified": len(linked) - len(able),
            "InvitedNames": {worker["id"]: worker["name"] for worker in linked if not worker["self_named"]},
        }

    def _as_json(self, requirements: shapes.Requirements | None) -> str:
        return json.dumps([self._checked(each) for each in requirements or ()])

    def _checked(self, requirement: shapes.QualificationRequirement) -> Reply:
        """The requirement with its defaults filled in, so that equal ones give the same HIT type."""
        type_id, comparator = requirement["QualificationTypeId"], requirement["Comparator"]
        if type_id not in WORKED_OUT | VOUCHED:
            self._market.qualifications.type(type_id)
        given = {"IntegerValues": requirement.get("IntegerValues"), "LocaleValues": requirement.get("LocaleValues")}
        member = "LocaleValues" if type_id == LOCALE else "IntegerValues"
        values = given.pop(member) or []
        takes_none = comparator in ("Exists", "DoesNotExist")
        if type_id == LOCALE and (takes_none or comparator in ORDERINGS):
            raise invalid("A locale can be compared only with EqualTo, NotEqualTo, In or NotIn.")
        fits = bool(values) if comparator in ("In", "NotIn") else len(values) == (not takes_none)
        if not fits or any(given.values()):
            raise invalid(f"The requirement on {type_id} has the wrong number of {member} for {comparator}.")
        usual = "PreviewAndAccept" if requirement.get("RequiredToPreview") else "Accept"
        guarded = requirement.get("ActionsGuarded", usual)
        return present(
            QualificationTypeId=type_id,
            Comparator=comparator,
            RequiredToPreview=guarded != "Accept",
            ActionsGuarded=guarded,
            **{member: values or None},
        )

    def create_hit_with_hit_type(
        self,
        hit_type_id: Id,
        question: shapes.Xml,
        lifetime_in_seconds: shapes.Duration,
        max_assignments: shapes.Slots = 1,
        requester_annotation: shapes.Annotation | None = None,
        unique_request_token: shapes.Token | None = None,
        exclusion_keys: shapes.ExclusionKeys | None = None,
        allowance: shapes.Allowance | None = None,
        expected_seconds: ExpectedSeconds | None = None,
        paid_elsewhere: bool = False,
        pool: shapes.Name | None = None,
        receipt: Receipt | None = None,
        excluded_workers: shapes.ExclusionKeys | None = None,
    ) -> Reply:
        if earlier := self._earlier_use("CreateHIT", unique_request_token):
            raise RequestError("HitAlreadyExists", f'The HIT with ID "{earlier["hit_id"]}" already exists.')
        extensions = HitExtensions(
            exclusion_keys or (),
            (allowance["Name"], allowance["Uses"], allowance["Limit"]) if allowance else None,
            expected_seconds,
            paid_elsewhere,
            pool or "",
            excluded_workers or (),
        )
        hit = self._market.hits.create(
            hit_type_id, question, max_assignments, lifetime_in_seconds, requester_annotation, extensions
        )
        if receipt:
            self._store.insert("receipts", hit=hit["number"], receipt=receipt)
        self._remember("CreateHIT", unique_request_token, hit["id"])
        return {"HIT": describe_hit(hit, question)}

    def get_hit(self, hit_id: Id) -> Reply:
        return {"HIT": self._in_full(self._market.hits.get(hit_id))}

    def list_hits(self, max_results: PageSize = PAGE_SIZE, next_token: PageToken | None = None) -> Reply:
        query = "SELECT * FROM typed_hits WHERE NOT disposed"
        return self._page("HITs", self._in_full, query, (), max_results, next_token, newest_first=True)

    def list_reviewable_hits(
        self,
        hit_type_id: Id | None = None,
        status: Literal["Reviewable", "Reviewing"] = "Reviewable",
        max_results: PageSize = PAGE_SIZE,
        next_token: PageToken | None = None,
    ) -> Reply:
        query = "SELECT * FROM typed_hits WHERE status = ? AND type_id = coalesce(?, type_id)"
        return self._page("HITs", describe_hit, query, (status, hit_type_id), max_results, next_token)

    def update_hit_review_status(self, hit_id: Id, revert: bool = False) -> None:
        hit = self._market.hits.in_state(hit_id, "Reviewing" if revert else "Reviewable")
        self._store.update("hits", hit, parked=not revert)

    def update_expiration_for_hit(self, hit_id: Id, expire_at: shapes.Timestamp) -> None:
        self._market.hits.set_expiry(hit_id, expire_at)

    def create_additional_assignments_for_hit(
        self,
        hit_id: Id,
        number_of_additional_assignments: shapes.Slots,
        unique_request_token: shapes.Token | None = None,
    ) -> None:
        self._only_once("CreateAdditionalAssignmentsForHIT", unique_request_token)
        if self._market.hits.get(hit_id)["slots"] + number_of_additional_assignments > shapes.MAX_SLOTS:
            raise invalid(f"A HIT can have at most {shapes.MAX_SLOTS:,} assignments.")
        self._market.hits.add_slots(hit_id, number_of_additional_assignments)

    def delete_hit(self, hit_id: Id) -> None:
        self._market.hits.dispose(hit_id)

    def _in_full(self, hit: Row) -> Reply:
        return describe_hit(hit, self._market.hits.question(hit))
