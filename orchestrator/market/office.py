"""What a market's owner does: keys, links, consent and the payroll. It works while the market is served."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from orchestrator.backups import back_up
from orchestrator.errors import InputError
from orchestrator.inputs.tables import read_table
from orchestrator.market.accounts import Debt
from orchestrator.market.core import NO_FEES, Market
from orchestrator.market.storage.store import FILE_NAME, Row
from orchestrator.money import Fees, to_decimal
from orchestrator.sheets import Sheet
from orchestrator.system import create_private

KEYS_FILE = "keys.env"
PAYROLL_COLUMNS = ("worker", "name", "owed", "through")


class Office:
    """A context manager over the market in `folder`. Only with `create` does it start a new one."""

    def __init__(self, folder: Path, *, create: bool = False, fees: Fees = NO_FEES) -> None:
        if not create and not (folder / FILE_NAME).exists():
            raise InputError(f"There is no market in {folder}. Give --state the folder that `market serve` has.")
        self.market = Market(folder, fees)
        self.keys_file = folder / KEYS_FILE
        self._store, self._workers = self.market.store, self.market.workers

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.market.close()

    def keys(self, *, renew: bool = False) -> tuple[str, str]:
        """The requester's key id and secret. They are also put in `keys_file`, for a campaign's `env_file`."""
        with self.market.transaction():
            key_id, secret = self.market.keys(renew=renew)
            wanted = {"ORCHESTRATOR_MARKET_KEY_ID": key_id, "ORCHESTRATOR_MARKET_SECRET": secret}
            self._update_keys_file([f"{name}={value}" for name, value in wanted.items()], tuple(wanted))
        return key_id, secret

    def _update_keys_file(self, ours: list[str], names: tuple[str, ...]) -> None:
        """Lines that the owner added, such as Prolific's token, are kept."""
        old = []
        with suppress(FileNotFoundError):
            old = self.keys_file.read_text(encoding="utf-8-sig").splitlines()
        if not set(ours) <= set(old):
            draft = self.keys_file.with_suffix(".draft")
            create_private(draft)
            draft.write_text("\n".join([*ours, *(line for line in old if not line.startswith(names)), ""]), "utf-8")
            draft.replace(self.keys_file)

    def backup(self, out: Path) -> None:
        """Copy the market, at any moment, into a new folder that can take the place of its own."""
        back_up(self.keys_file.parent, out)

    # Links

    def set_address(self, url: str, *, unless_known: bool = False) -> None:
        """Where workers reach the market: the start of every link."""
        with self.market.transaction():
            if not (unless_known and self._store.get("url")):
                self._store.set("url", url.rstrip("/"))

    def invite(self, names: Iterable[str], locale: str | None = None) -> dict[str, str]:
        """Each person's link. Somebody who is known here keeps their account."""
        links = {}
        with self.market.transaction():
            for name in names:
                links[name] = self._link(self._workers.invite(self._workers.account_for(name), locale))
        return links

    def revoke(self, names: Iterable[str]) -> None:
        with self.market.transaction():
            for name in names:
                if not (worker := self._workers.named(name, self_named=True)):
                    raise InputError(f"Nobody here is called {name}. `market workers` lists everyone.")
                self._workers.revoke(worker)

    def open_link(self) -> str:
        with self.market.transaction():
            return self._link(self._workers.open_link())

    def close_link(self) -> None:
        """Those who joined by the open link are signed out. What they earned is still owed."""
        with self.market.transaction():
            self._workers.close_link()

    def _link(self, token: str) -> str:
        return f"{self._store.get('url')}/join/{token}"

    def set_consent(self, text: str | None) -> None:
        with self.market.transaction():
            self._store.set("consent", text)

    def roster(self) -> Sheet:
        with self.market.transaction():
            rows = [self._roster_row(worker) for worker in self._workers.everyone()]
        return Sheet(("worker", "name", "access", "submitted", "consented", "screening"), rows)

    def _roster_row(self, worker: Row) -> tuple[object, ...]:
        access = "blocked" if self._workers.is_blocked(worker) else "link" if worker["token"] else "no link"
        when = worker["consented_at"]
        consented = datetime.fromtimestamp(when, UTC).isoformat(timespec="seconds") if when else ""
        screening = ", ".join(self.market.qualifications.test_results(worker["id"]))
        return worker["id"], worker["name"], access, worker["submitted"], consented, screening

    # Pay

    def payroll(self) -> Sheet:
        """Who is owed what for approved work and bonuses. `through` numbers the last payment in each line."""
        with self.market.transaction():
            debts = self.market.accounts.payroll()
        return Sheet(PAYROLL_COLUMNS, [(d.worker, d.name, to_decimal(d.amount), d.through) for d in debts])

    def protect_payroll(self, path: Path) -> bool:
        """Refuse to replace a payroll with unmarked lines, which is the only record of what its owner has paid.

        True if the file is a payroll of this market's workers, however it has been edited.
        """
        lines = self._lines(path)
        with self.market.transaction():
            now = {(debt.worker, debt.through) for debt in self.market.accounts.payroll()}
            if lines != now and any(self.market.accounts.unpaid(*line) for line in lines):
                raise InputError(
                    f"{path} is a payroll that is not marked as paid, so it was not replaced. If you have paid it, "
                    "give it to `orchestrator market mark-paid` first. If you have not, delete it."
                )
            return bool(lines) and all(self._workers.find(worker) for worker, _ in lines)

    def note_payroll(self, path: Path) -> None:
        with self.market.transaction():
            self._store.set("payroll_file", str(path.resolve()))

    def unmarked_payroll(self, besides: Path | None = None) -> Path | None:
        """The payroll that was written last, if some of it is not marked as paid."""
        with self.market.transaction():
            last = Path(self._store.get("payroll_file") or "")
            unpaid = any(self.market.accounts.unpaid(*line) for line in self._lines(last))
        return last if unpaid and last != (besides and besides.resolve()) else None

    def _lines(self, payroll: Path) -> set[tuple[str, int]]:
        """Each line's worker and last payment. Names may have been saved in any encoding, and don't matter."""
        if not payroll.is_file() or not payroll.stat().st_size:
            return set()
        for encoding in ("utf-8", "latin-1"):
            with suppress(InputError):
                table = read_table(payroll, encoding=encoding, required=("worker", "through"))
                lines = zip(table.column("worker"), table.numbers("through"), strict=True)
                return {(worker, int(through)) for worker, through in lines if through}
        return set()

    def mark_paid(self, payroll: Path, encoding: str = "utf-8") -> list[Debt]:
        """Settle every line of an exported payroll, or none. Gives those that were not settled before."""
        table = read_table(payroll, encoding=encoding, required=("worker", "owed", "through"))
        lines = zip(table.filled("worker"), table.numbers("owed"), table.numbers("through"), strict=True)
        settled = []
        with self.market.transaction():
            for row, (worker_id, owed, through) in enumerate(lines):
                worker = self._workers.find(worker_id)
                if not worker or owed is None or through is None:
                    raise table.problem(row, "this is not a line of this market's payroll. Nothing was marked.")
                debt = Debt(worker_id, worker["name"], round(owed * 100), int(through))
                try:
                    settled += [debt] if self.market.accounts.mark_paid(debt) else []
                except InputError as error:
                    raise table.problem(row, f"{error} Nothing was marked.") from None
        return settled
