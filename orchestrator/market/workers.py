"""Who may work here: personal links, the open link, and consent."""

import re
import secrets
from hashlib import sha256
from unicodedata import normalize

from orchestrator.errors import InputError
from orchestrator.market.storage.store import MarketStore, Row

MAX_NAME = 200  # characters
SIGHTING_SECONDS = 60  # between notes that a worker is here, each of which is a write to the disk


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Workers:
    def __init__(self, store: MarketStore) -> None:
        self._store = store

    def find(self, worker: str) -> Row | None:
        return self._store.row("SELECT * FROM workers WHERE id = ?", worker)

    def with_token(self, token: str) -> Row | None:
        return self._store.row("SELECT * FROM workers WHERE token = ?", token)

    def everyone(self) -> list[Row]:
        return self._store.rows(
            "SELECT *, (SELECT count(submitted_at) FROM assignments WHERE worker = workers.id) AS submitted "
            "FROM workers ORDER BY name, id"
        )

    def with_links(self) -> list[Row]:
        return self._store.rows("SELECT * FROM workers WHERE token NOTNULL")

    def note_seen(self, worker: Row) -> None:
        if self._store.now >= worker["seen_at"] + SIGHTING_SECONDS:
            self._store.update("workers", worker, seen_at=self._store.now)

    def invited(self) -> int | None:
        """How many people can work here, or None while anybody with the open link can."""
        return None if self._store.get("open_token") else int(self._store.value("SELECT count(token) FROM workers"))

    def named(self, name: str, *, self_named: bool) -> Row | None:
        """The worker with this id, or the only one with this name in any letter case.

        Anybody can sign up under any name, so such names count only with `self_named`.
        """
        query = "SELECT * FROM workers WHERE id = ? OR (name_key = ? AND self_named <= ?)"
        found = self._store.rows(query, name, _key(name), self_named)
        if len(found) > 1:
            ids = ", ".join(worker["id"] for worker in found)
            raise InputError(f"Several workers are called {name}. Give one of their ids instead: {ids}.")
        return found[0] if found else None

    def enrol(self, worker: str, name: str) -> Row:
        """The worker with this id, who is added, with no link, if they are new."""
        self._store.run("INSERT OR IGNORE INTO workers (id, name, name_key) VALUES (?, ?, ?)", worker, name, _key(name))
        return self._store.rows("SELECT * FROM workers WHERE id = ?", worker)[0]

    def add(self, name: str) -> Row:
        if not 0 < len(_tidy(name)) <= MAX_NAME:
            raise InputError(f"A worker's name needs 1 to {MAX_NAME} characters.")
        return self.enrol("A" + self._store.make_id(new_token())[1:14], _tidy(name))

    def sign_up(self, name: str, nonce: str = "") -> str | None:
        """The token of a newcomer who came by the open link, or None if the name is taken.

        `nonce` is their form's, so that sending the form twice gives the same account.
        """
        token = self._store.make_id("link", nonce or new_token(), _key(name))
        if self.with_token(token):
            return token
        if self._store.row("SELECT 1 FROM workers WHERE name_key = ?", _key(name)):
            return None
        self._store.update("workers", self.add(name), self_named=True, token=token, seen_at=self._store.now)
        return token

    def account_for(self, name: str) -> Row:
        """The account of somebody whom the owner invites, made if need be.

        One that was opened under this name by the open link becomes theirs. Its link is replaced, since
        whoever has it may only have claimed the name.
        """
        if worker := self.named(name, self_named=False):
            return worker
        if not (worker := self.named(name, self_named=True)):
            return self.add(name)
        self._store.update("workers", worker, self_named=False, token=None)
        return self.enrol(worker["id"], name)

    def invite(self, worker: Row, locale: str | None = None) -> str:
        """The token of the worker's link. It stays the same until it is revoked."""
        if locale and not re.fullmatch(r"[A-Za-z]{2}(-[A-Za-z0-9]{1,3})?", locale):
            raise InputError(f"{locale!r} is not a locale. Write an ISO 3166 code, such as US or US-NY.")
        token: str = worker["token"] or new_token()
        self._store.update("workers", worker, token=token, locale=locale.upper() if locale else worker["locale"])
        if not worker["token"]:
            self.note_seen(worker)  # they are expected shortly
        return token

    def revoke(self, worker: Row) -> None:
        """Their link and their signed-in browsers stop working. What they earned is still owed."""
        self._store.update("workers", worker, token=None)
        self._store.run("UPDATE assignments SET status = 'Returned' WHERE worker = ? AND status = 'Held'", worker["id"])

    def is_blocked(self, worker: Row) -> bool:
        return bool(self._store.row("SELECT 1 FROM blocks WHERE worker = ?", worker["id"]))

    # The open link, by which anybody can sign up

    def open_link(self) -> str:
        token: str = self._store.get("open_token") or new_token()
        self._store.set("open_token", token)
        return token

    def close_link(self) -> None:
        """Those who joined by it lose their links too, unless the owner has since invited them by name."""
        self._store.set("open_token", None)
        for worker in self.with_links():
            if worker["self_named"]:
                self.revoke(worker)

    def is_open_link(self, token: str) -> bool:
        current = self._store.get("open_token")
        return bool(current) and secrets.compare_digest(current.encode(), token.encode())

    # Consent

    def consent_needed(self, worker: Row) -> str | None:
        """The text that the worker has yet to agree to. A changed text must be agreed to again."""
        text: str | None = self._store.get("consent")
        return text if text and worker["consent"] != digest(text) else None

    def record_consent(self, worker: Row, shown: str) -> None:
        """`shown` is the digest of the text on their page. Agreeing to an earlier text counts for nothing."""
        if (text := self.consent_needed(worker)) and shown == digest(text):
            self._store.update("workers", worker, consent=digest(text), consented_at=self._store.now)


def _tidy(name: str) -> str:
    """Names are printed on the owner's terminal, so they keep no control characters."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", name).split())


def _key(name: str) -> str:
    return normalize("NFKC", _tidy(name)).casefold()


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()
