"""The operations on workers: qualifications, blocks, and (our own) a recruiter's visits."""

from typing import Literal

from orchestrator.market.refusals import RequestError, invalid, wrong_status
from orchestrator.market.requester import shapes
from orchestrator.market.requester.operations import PAGE_SIZE, Operations
from orchestrator.market.requester.shapes import Id, Name, PageSize, PageToken, Reply, present
from orchestrator.market.storage.store import Row
from orchestrator.market.visits import VISITS
from orchestrator.market.work import qualification_tests
from orchestrator.market.work.qualifications import VOUCHED


class QualificationOperations(Operations):
    def create_qualification_type(
        self,
        name: Name,
        description: shapes.Description,
        qualification_type_status: Literal["Active", "Inactive"],
        keywords: shapes.Keywords | None = None,
        retry_delay_in_seconds: shapes.Seconds | None = None,
        test: shapes.Xml | None = None,
        answer_key: shapes.Xml | None = None,
        test_duration_in_seconds: shapes.Duration | None = None,
        auto_granted: bool = False,
        auto_granted_value: shapes.Integer = 1,
    ) -> Reply:
        if self._store.row("SELECT 1 FROM qualification_types WHERE name = ?", name):
            raise RequestError(
                "QualificationTypeAlreadyExists", "You have already created a QualificationType with this name."
            )
        if test and answer_key and test_duration_in_seconds and not auto_granted:
            qualification_tests.read_test(test)
            qualification_tests.score(answer_key, ())
        elif test or answer_key:
            raise invalid("A test needs Test, AnswerKey and TestDurationInSeconds, and can't be AutoGranted.")
        type_id = self._store.make_id(
            "qualification", self._store.next_number("qualification_types"), *self._store.nonce
        )
        self._store.insert(
            "qualification_types",
            id=type_id,
            name=name,
            description=description,
            keywords=keywords,
            status=qualification_type_status,
            created_at=self._store.now,
            retry_delay=retry_delay_in_seconds,
            test=test,
            answer_key=answer_key,
            test_duration=test_duration_in_seconds,
            auto_value=auto_granted_value if auto_granted else None,
        )
        return self.get_qualification_type(type_id)

    def get_qualification_type(self, qualification_type_id: Id) -> Reply:
        return {"QualificationType": _describe_type(self._market.qualifications.type(qualification_type_id))}

    def list_qualification_types(
        self,
        must_be_requestable: bool,
        must_be_owned_by_caller: bool = False,
        query: shapes.Keywords = "",
        max_results: PageSize = PAGE_SIZE,
        next_token: PageToken | None = None,
    ) -> Reply:
        """A market has one requester, who owns them all."""
        search = (
            "SELECT * FROM qualification_types WHERE (status = 'Active' OR NOT ?) "
            "AND instr(lower(name || ' ' || description || ' ' || coalesce(keywords, '')), lower(?))"
        )
        params = (must_be_requestable, query)
        return self._page("QualificationTypes", _describe_type, search, params, max_results, next_token)

    def delete_qualification_type(self, qualification_type_id: Id) -> None:
        """Its name is free again. Its scores still count for the HITs that already require it."""
        self._store.update("qualification_types", self._market.qualifications.type(qualification_type_id), name=None)

    def associate_qualification_with_worker(
        self,
        qualification_type_id: Id,
        worker_id: Name,
        integer_value: shapes.Integer = 1,
        send_notification: bool = False,
    ) -> None:
        self._check_type(qualification_type_id)
        self._check_worker(worker_id)
        self._market.qualifications.grant(qualification_type_id, worker_id, integer_value)

    def disassociate_qualification_from_worker(
        self, qualification_type_id: Id, worker_id: Name, reason: shapes.Feedback | None = None
    ) -> None:
        granted = self._granted(qualification_type_id, worker_id)
        self._store.run("UPDATE qualifications SET status = 'Revoked' WHERE number = ?", granted["number"])

    def get_qualification_score(self, qualification_type_id: Id, worker_id: Name) -> Reply:
        return {"Qualification": _describe_score(self._granted(qualification_type_id, worker_id))}

    def list_workers_with_qualification_type(
        self,
        qualification_type_id: Id,
        status: Literal["Granted", "Revoked"] = "Granted",
        max_results: PageSize = PAGE_SIZE,
        next_token: PageToken | None = None,
    ) -> Reply:
        self._check_type(qualification_type_id)
        query, params = "SELECT * FROM qualifications WHERE type_id = ? AND status = ?", (qualification_type_id, status)
        return self._page("Qualifications", _describe_score, query, params, max_results, next_token)

    def _check_type(self, type_id: str) -> None:
        if type_id not in VOUCHED:
            self._market.qualifications.type(type_id)

    def _granted(self, type_id: str, worker_id: str) -> Row:
        self._check_type(type_id)
        self._check_worker(worker_id)
        if not (record := self._market.qualifications.record(type_id, worker_id)):
            raise RequestError("QualificationDoesNotExist", "You requested a Qualification that does not exist.")
        if record["status"] != "Granted":
            raise wrong_status("InvalidQualificationState", "Granted")
        return record


class WorkerOperations(Operations):
    def create_worker_block(self, worker_id: Name, reason: shapes.Reason) -> None:
        """The worker gets no further HIT, but may submit those that they hold."""
        self._check_worker(worker_id)
        self._store.run(
            "INSERT INTO blocks VALUES (NULL, ?1, ?2) ON CONFLICT DO UPDATE SET reason = ?2", worker_id, reason
        )

    def delete_worker_block(self, worker_id: Name, reason: shapes.Feedback | None = None) -> None:
        self._check_worker(worker_id)
        self._store.run("DELETE FROM blocks WHERE worker = ?", worker_id)

    def list_worker_blocks(self, max_results: PageSize = PAGE_SIZE, next_token: PageToken | None = None) -> Reply:
        query = "SELECT * FROM blocks WHERE TRUE"
        return self._page("WorkerBlocks", _describe_block, query, (), max_results, next_token)

    def set_pool_terms(self, pool: Name, terms: dict[str, str]) -> None:
        self._market.visits.set_terms(pool, terms)

    def list_visits(self, pool: Name, max_results: PageSize = PAGE_SIZE, next_token: PageToken | None = None) -> Reply:
        return self._page("Visits", _describe_visit, f"{VISITS} WHERE pool = ?", (pool,), max_results, next_token)

    def release_visit(self, pool: Name, visit_id: Name) -> Reply:
        return {"Visit": _describe_visit(self._market.visits.release(pool, visit_id))}


def _describe_type(kind: Row) -> Reply:
    return present(
        QualificationTypeId=kind["id"],
        CreationTime=kind["created_at"],
        Name=kind["name"],
        Description=kind["description"],
        Keywords=kind["keywords"],
        QualificationTypeStatus=kind["status"],
        Test=kind["test"],
        TestDurationInSeconds=kind["test_duration"],
        AnswerKey=kind["answer_key"],
        RetryDelayInSeconds=kind["retry_delay"],
        IsRequestable=kind["status"] == "Active",
        AutoGranted=kind["auto_value"] is not None,
        AutoGrantedValue=kind["auto_value"],
    )


def _describe_score(record: Row) -> Reply:
    return {
        "QualificationTypeId": record["type_id"],
        "WorkerId": record["worker"],
        "GrantTime": record["granted_at"],
        "IntegerValue": record["value"],
        "Status": record["status"],
    }


def _describe_block(block: Row) -> Reply:
    return {"WorkerId": block["worker"], "Reason": block["reason"]}


def _describe_visit(visit: Row) -> Reply:
    return present(
        VisitId=visit["id"],
        WorkerId=visit["worker"],
        Status=visit["status"],
        ArrivalTime=visit["arrived_at"],
        AssignmentId=visit["assignment_id"],
        HITId=visit["hit_id"],
        ConsentText=visit["consent"],
        ConsentTime=visit["consented_at"],
    )
