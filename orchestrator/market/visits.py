"""The visits that a recruiter's workers pay, each good for one HIT."""

import json
from collections.abc import Mapping

from orchestrator.market.admission import Visit
from orchestrator.market.refusals import RequestError, TurnedAway
from orchestrator.market.storage.store import MarketStore, Row
from orchestrator.market.work.assignments import Assignments
from orchestrator.market.work.offers import Offers
from orchestrator.market.workers import Workers, digest, new_token

# `status` is Waiting (at the consent page), NoWork, Held, Submitted, or Released (given up, or out of time).
VISITS = """
    SELECT * FROM (
        SELECT visits.*, hit_id, CASE
            WHEN submitted_at THEN 'Submitted'
            WHEN work.id NOTNULL THEN IIF(live, 'Held', 'Released')
            ELSE coalesce(outcome, 'Waiting') END AS status
        FROM visits LEFT JOIN (
            SELECT id, live, submitted_at, (SELECT id FROM hits WHERE number = hit) AS hit_id FROM assignments
        ) AS work ON work.id = assignment_id)
"""


class Visits:
    def __init__(self, store: MarketStore, workers: Workers, offers: Offers, assignments: Assignments) -> None:
        self._store, self._workers, self._offers, self._assignments = store, workers, offers, assignments

    def set_terms(self, pool: str, terms: Mapping[str, str]) -> None:
        """What the requester wants the admission hook to know of a pool, and the texts for `consent_needed`."""
        self._store.set(f"pool {pool}", json.dumps(terms))

    def terms(self, pool: str) -> dict[str, str]:
        return dict(json.loads(self._store.get(f"pool {pool}") or "{}"))

    def in_the_way(self, visit: Visit) -> set[str]:
        """The visits that hold the pool's HITs, if a new one might find no work because of them."""
        known = self._find(visit.pool, visit.id)
        if known and known["status"] != "Waiting":
            return set()
        worker = self._workers.enrol(visit.worker, visit.worker)
        rivals = "SELECT 1 FROM visits WHERE pool = ? AND assignment_id ISNULL AND outcome ISNULL AND id != ?"
        if self._offers.next_in_pool(worker, visit.pool) and not self._store.row(rivals, visit.pool, visit.id):
            return set()
        held = "SELECT id FROM visits WHERE assignment_id IN (SELECT id FROM assignments WHERE status = 'Held')"
        return {row["id"] for row in self._store.rows(f"{held} AND +pool = ?", visit.pool)}

    def record(self, visit: Visit) -> str:
        """The secret in the address of the visit's page, which is the same for every arrival of it."""
        if known := self._find(visit.pool, visit.id):
            if known["worker"] != visit.worker:
                raise TurnedAway("This link belongs to somebody else.")
            return str(known["token"])
        token = new_token()
        self._workers.enrol(visit.worker, visit.worker)
        self._store.insert("visits", **vars(visit), token=token, arrived_at=self._store.now)
        return token

    def with_token(self, token: str) -> Row:
        if visit := self._store.row(f"{VISITS} WHERE token = ?", token):
            return visit
        raise TurnedAway("This link is not valid.", 404)

    def consent_needed(self, visit: Row) -> str | None:
        """The text to agree to first. Each visit is asked afresh, since each can be withdrawn by itself."""
        if visit["status"] != "Waiting" or visit["consent"]:
            return None
        terms = self.terms(visit["pool"])
        owners = [text for text in (self._store.get("consent"), terms.get("consent")) if text]
        return "\n\n".join(filter(None, (*(owners or [terms.get("default_consent")]), terms.get("notice")))) or None

    def record_consent(self, visit: Row, shown: str) -> None:
        """`shown` is the digest of the text on their page. Agreeing to an earlier text counts for nothing."""
        if (text := self.consent_needed(visit)) and shown == digest(text):
            now = self._store.now
            self._store.run(
                "UPDATE visits SET consent = ?, consented_at = ? WHERE token = ?", text, now, visit["token"]
            )
            self._store.run("UPDATE workers SET consented_at = ? WHERE id = ?", now, visit["worker"])

    def serve(self, visit: Row, worker: Row) -> Row:
        """Give a waiting visit its HIT, or record that there is none. Either is final."""
        if visit["status"] != "Waiting":
            return visit
        if visit["deadline"] <= self._store.now:
            self._close(visit, None, "Released")
        elif hit := self._offers.next_in_pool(worker, visit["pool"]):
            self._close(visit, self._assignments.start(hit, worker["id"], visit["deadline"]), None)
        else:
            self._close(visit, None, "NoWork")
        return self.with_token(visit["token"])

    def release(self, pool: str, visit_id: str) -> Row:
        """Free the visit's HIT, unless it was submitted. Gives the visit as it then stands."""
        if not (visit := self._find(pool, visit_id)):
            raise RequestError("VisitDoesNotExist", f"Visit {visit_id} does not exist.")
        if visit["status"] == "Waiting":
            self._close(visit, None, "Released")
        elif assignment := self._assignments.find(visit["assignment_id"]):
            self._assignments.give_back(assignment)
        return self.with_token(visit["token"])

    def _find(self, pool: str, visit_id: str) -> Row | None:
        return self._store.row(f"{VISITS} WHERE pool = ? AND id = ?", pool, visit_id)

    def _close(self, visit: Row, assignment_id: str | None, outcome: str | None) -> None:
        self._store.run(
            "UPDATE visits SET assignment_id = ?, outcome = ? WHERE token = ?",
            *(assignment_id, outcome, visit["token"]),
        )
