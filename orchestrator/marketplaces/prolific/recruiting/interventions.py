"""Tells what a person did to the study on Prolific's site, which we never undo, from what Prolific did itself.

The API gives no reason for a status. A study ends by itself only once every place has been handed in, and
Prolific pauses it only if it was full when a submission that had been handed in was returned or rejected.
"""

from orchestrator.campaign.storage.books import Books
from orchestrator.marketplaces.prolific.api.gateway import ProlificGateway
from orchestrator.marketplaces.prolific.api.records import AT_WORK, PROCESSING, RemoteStudy
from orchestrator.marketplaces.prolific.storage.studies import Studies, Study
from orchestrator.marketplaces.prolific.storage.submissions import PLACE_REOPENED, Submissions

STOPPED = {"COMPLETED", "AWAITING REVIEW"}  # or full, which is the same to someone who would like a place


class Interventions:
    def __init__(self, books: Books, studies: Studies, prolific: ProlificGateway) -> None:
        self._books, self._alerts, self._studies, self._prolific = books, books.alerts, studies, prolific
        self._submissions = Submissions(books.store, prolific)

    def hands_off(self, study: Study, remote: RemoteStudy) -> bool:
        """True if the study is as a person wants it, or it is too early to say."""
        unexplained = remote.status in STOPPED or (remote.status == "PAUSED" and not study.paused)
        if remote.status != "PAUSED":
            self._alerts.clear("paused by hand")
        if self._alerts.message("paused by hand"):
            return True
        if unexplained:
            self._submissions.refresh(study)
            if self._in_flux(study, remote):
                return True
        with self._books.store.transaction():
            departures = self._submissions.take_departures(study)
            if unexplained and self._judge(study, remote, departures):
                return True
        self._alerts.clear("stopped by hand")
        return False

    def _in_flux(self, study: Study, remote: RemoteStudy) -> bool:
        """An approval that is being processed changes no count."""
        moving = [entry for entry in self._submissions.unsettled(study) if entry.status == PROCESSING]
        unclear = any(remote.status == "PAUSED" or entry.work is None for entry in moving)
        return unclear or self._prolific.study(study.id).status != remote.status

    def _judge(self, study: Study, remote: RemoteStudy, departures: dict[str, bool]) -> bool:
        counts = self._submissions.counts(study)
        filled = sum(count for status, count in counts.items() if status not in PLACE_REOPENED)
        if remote.status in STOPPED and filled - sum(counts[status] for status in AT_WORK) >= remote.places:
            return False
        if any(departures.values()) and filled + len(departures) >= remote.places:
            self._studies.update(study, paused=True)
            return remote.status in STOPPED  # then Prolific's pause is yet to show, or else the next tick sees a stop
        if remote.status == "PAUSED":
            message = f"Study {study.id} was paused on Prolific's site. Start it there to go on."
            self._alerts.post("paused by hand", message)
        else:
            message = f"Study {study.id} was stopped on Prolific's site, so the campaign stops too."
            self._alerts.post("stopped by hand", message)
            self._books.move(("running", "paused"), "stopping")
        return True
