"""Our own market's operations for a recruiter, which MTurk's API does not have."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from orchestrator.campaign.marketplaces.gateway import suppress_refusal
from orchestrator.marketplaces.mturk.client import MturkClient


@dataclass(frozen=True)
class RemoteVisit:
    id: str
    status: Literal["Waiting", "NoWork", "Held", "Submitted", "Released"]
    assignment_id: str | None


class VisitGateway:
    def __init__(self, client: MturkClient) -> None:
        self._client = client

    def open_pool(self, pool: str, terms: Mapping[str, str]) -> None:
        """Give the market's admission hook what it needs to know of a pool."""
        self._client.call("SetPoolTerms", Pool=pool, Terms=terms)

    def release(self, pool: str, visit_id: str) -> RemoteVisit | None:
        """Free the visit's HIT, unless it was submitted. None if nobody came."""
        with suppress_refusal("VisitDoesNotExist"):
            return _visit(self._client.call("ReleaseVisit", Pool=pool, VisitId=visit_id)["Visit"])
        return None

    def all(self, pool: str) -> Iterator[RemoteVisit]:
        return map(_visit, self._client.listing("ListVisits", "Visits", Pool=pool))


def _visit(raw: Any) -> RemoteVisit:
    return RemoteVisit(raw["VisitId"], raw["Status"], raw.get("AssignmentId"))
