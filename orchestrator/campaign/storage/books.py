"""All that a campaign has written down, and its place in its life cycle."""

import json
from dataclasses import asdict, dataclass
from typing import Literal

from orchestrator.campaign.storage.alerts import Alerts
from orchestrator.campaign.storage.answers import Answers
from orchestrator.campaign.storage.calls import Calls
from orchestrator.campaign.storage.hits import HitRepository
from orchestrator.campaign.storage.inventories import Inventories
from orchestrator.campaign.storage.ledger import Ledger
from orchestrator.campaign.storage.store import Store
from orchestrator.money import Cents
from orchestrator.questions import Estimate, Summary

State = Literal["new", "running", "paused", "stopping", "finished"]


@dataclass(frozen=True)
class Snapshot:
    """The result as it stood after a round."""

    round: int
    answers: int
    spent: Cents
    summary: Summary


class Books:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.ledger = Ledger(store)
        self.calls = Calls(store, self.ledger)
        self.hits = HitRepository(store)
        self.answers = Answers(store, self.hits)
        self.inventories = Inventories(store)
        self.alerts = Alerts(store)
        self.owner_revision = 0  # of the review, when the log was last read

    @property
    def state(self) -> State:
        state: State = self.store.get("state", "new")
        return state

    @property
    def round(self) -> int:
        """The latest round to be started; 0 before the first."""
        return int(self.store.get("round", 0))

    @property
    def revision(self) -> int:
        """Rises whenever an engine would see something new."""
        return int(self.store.get("revision", 0))

    @property
    def snapshot_is_stale(self) -> bool:
        return bool(self.store.get("snapshot_of") != self.revision)

    def move(self, sources: tuple[State, ...], to: State, reason: str | None = None) -> bool:
        """Change state, unless someone has meanwhile put the campaign in one that is not among `sources`."""
        with self.store.transaction():
            if self.state not in sources:
                return False
            self.store.set(state=to, reason=reason, planned=None)
            if to == "running":
                self.store.set(ending=None)
                self.alerts.clear("finished")
                self.alerts.clear("paused")
            return True

    def reopen(self) -> None:
        """Set a finished campaign running again. Its allowance of rounds starts afresh."""
        with self.store.transaction():
            if self.move(("finished",), "running"):
                self.store.set(reopened_at=self.round)

    def pause_for(self, reason: str) -> None:
        """The campaign can't sensibly go on without its owner."""
        if self.move(("running",), "paused", reason):
            self.alerts.post("paused", f"The campaign has paused. {reason} Then run `orchestrator resume`.")

    def take_snapshot(self, summary: Summary) -> None:
        numbers = (self.round, self.store.get("answers", 0), self.ledger.totals().spent)
        self.store.run("INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?)", *numbers, json.dumps(asdict(summary)))
        self.store.set(snapshot_of=self.revision, snapshot_of_owner=self.owner_revision)

    def snapshots(self, last: int = -1) -> list[Snapshot]:
        rows = self.store.run("SELECT round, answers, spent, summary FROM snapshots ORDER BY id DESC LIMIT ?", last)
        return [Snapshot(number, answers, spent, _summary(text)) for number, answers, spent, text in rows][::-1]


def _summary(text: str) -> Summary:
    plain = json.loads(text)
    for part in ("estimates", "breakdown", "agreement"):
        plain[part] = {name: Estimate(**estimate) for name, estimate in plain.get(part, {}).items()}
    return Summary(**plain)
