"""The market's side of Prolific: it confirms an arrival before any data is shown.

This runs in `market serve`. A campaign tells the market the terms of its study's pool, so the server needs
only the token, and learns of new studies without a restart.
"""

import logging
import re
from collections.abc import Callable, Mapping
from functools import cache
from itertools import chain

from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_exponential

from orchestrator.errors import OrchestratorError
from orchestrator.market.admission import Visit
from orchestrator.market.core import Market
from orchestrator.market.refusals import TurnedAway
from orchestrator.marketplaces.prolific.api.client import ProlificClient
from orchestrator.marketplaces.prolific.api.gateway import ProlificGateway
from orchestrator.marketplaces.prolific.api.records import AT_WORK, PROCESSING, Submission

PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
ATTEMPTS = 4
FIRST_PAUSE = 0.25  # seconds; it doubles
NOT_CONFIRMED = "Prolific does not confirm this link. Please open the study from Prolific's own page."

log = logging.getLogger(__name__)


class ProlificAdmission:
    def __init__(self, token: str, market: Callable[[], Market]) -> None:
        self._market = market
        self._gateway = cache(lambda api_url: ProlificGateway(ProlificClient(api_url, token)))

    def admit(self, query: Mapping[str, str]) -> Visit:
        """Anyone can type these parameters, so all three must agree with Prolific's record."""
        participant, study, session = ids = [query.get(name, "") for name in PARAMETERS]
        market = self._market()
        with market.transaction():
            terms, now = market.visits.terms(study), market.store.now
        if not (terms and all(re.fullmatch(r"[\w-]{1,64}", each, re.ASCII) for each in ids)):
            raise TurnedAway(NOT_CONFIRMED)
        visit = Visit(session, participant, study, now + int(terms["seconds"]), terms["finish_url"])
        try:
            prolific = self._gateway(terms["api_url"])
            submission = _look_up(prolific, session)
            if not submission or (submission.participant, submission.study_id) != (participant, study):
                raise TurnedAway(NOT_CONFIRMED)
            if submission.status == PROCESSING:
                raise TurnedAway("Prolific is still preparing your place. Wait a moment, and reload the page.", 503)
            if submission.status not in AT_WORK:
                raise TurnedAway("This submission is over, so there is nothing more to do here.", 410)
            self._make_room(prolific, visit)
        except TurnedAway:
            raise
        except OrchestratorError as error:
            log.error("An arrival could not be confirmed. %s", error)
            raise TurnedAway("We can't reach Prolific just now. Wait a moment, and reload the page.", 503) from None
        return visit

    def _make_room(self, prolific: ProlificGateway, visit: Visit) -> None:
        """Prolific refills a drop-out's place at once, long before a tick would free the HIT that they hold."""
        market = self._market()
        with market.transaction():
            holders = market.visits.in_the_way(visit)
        if not holders:
            return
        active = {each.id for each in chain.from_iterable(prolific.submissions(visit.pool, "ACTIVE"))}
        for holder in holders - active:
            submission = prolific.submission(holder)
            if not submission or submission.status not in {*AT_WORK, PROCESSING}:
                with market.transaction():
                    market.visits.release(visit.pool, holder)


def _look_up(prolific: ProlificGateway, session: str) -> Submission | None:
    """A browser can get here before Prolific's API knows of its submission, or has finished starting it."""
    retrying = Retrying(
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(FIRST_PAUSE),
        retry=retry_if_result(lambda found: found is None or found.status == PROCESSING),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )
    return retrying(prolific.submission, session)
