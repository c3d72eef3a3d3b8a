"""What someone should look at. Each alert is printed once, delivered once, and shown until it is cleared."""

import logging
from dataclasses import dataclass
from typing import Literal

from orchestrator.campaign.storage.store import Store

Event = Literal["finished", "stalled", "failed"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Alert:
    name: str
    event: Event
    message: str


class Alerts:
    def __init__(self, store: Store) -> None:
        self._store = store

    def post(self, name: str, message: str, event: Event = "stalled") -> None:
        """Raise the alert, or reword it if it is already up."""
        if self.message(name) != message:
            log.warning(message)
            self._store.run(
                "INSERT INTO alerts VALUES (?, ?, ?, 0, 0) ON CONFLICT DO UPDATE SET message = excluded.message",
                name,
                event,
                message,
            )

    def message(self, name: str) -> str:
        """Blank unless the alert is up."""
        return self._store.one("SELECT message FROM alerts WHERE name = ?", name) or ""

    def clear(self, name: str) -> None:
        self._store.run("DELETE FROM alerts WHERE name = ?", name)

    def active(self, unless: Literal["printed", "delivered", "0"] = "0") -> list[Alert]:
        return [Alert(*row) for row in self._store.run(f"SELECT name, event, message FROM alerts WHERE NOT {unless}")]

    def mark(self, alert: Alert, how: Literal["printed", "delivered"]) -> None:
        self._store.run(f"UPDATE alerts SET {how} = 1 WHERE name = ?", alert.name)
