"""The seam for a recruiter, such as Prolific, which sends its own workers here and pays them itself.

An arrival at ARRIVAL_PATH hands its query to the market's `Admission`. The visit that it admits gets exactly
one HIT of its pool, with no cookie or account. After the submit, or if there is no work, the browser goes to
the finish URL. The requester follows along with the ListVisits and ReleaseVisit operations,
and can leave a note on a pool for the hook with SetPoolTerms.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

ARRIVAL_PATH = "/arrive"
HEALTH_PATH = "/health"  # needs no key, and answers {"AccountId": ..., "Admission": bool}


@dataclass(frozen=True)
class Visit:
    id: str  # unique within the pool; arriving again with it resumes the same HIT
    worker: str  # becomes the WorkerId
    pool: str
    deadline: float  # seconds since the epoch; it replaces the HIT's own duration
    finish_url: str


class Admission(Protocol):
    def admit(self, query: Mapping[str, str]) -> Visit:
        """Check an arrival, or raise `refusals.TurnedAway` with a message for the person.

        It runs in a thread of its own, so it may wait on the network. Every arrival calls it, repeats too.
        """
