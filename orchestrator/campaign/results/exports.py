"""`export`: the job's sheets, and the campaign's own with every paid answer, every payment, and every amendment."""

from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop import binding
from orchestrator.campaign.results.appraisal import keep_summary
from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.ledger import Payment
from orchestrator.errors import InputError, OrchestratorError
from orchestrator.inputs.tables import read_table
from orchestrator.money import to_decimal
from orchestrator.reports.exports import as_csv
from orchestrator.reports.writer import NotOurs, Writer, explaining
from orchestrator.sheets import DRY_RUN, Sheet


def export(desk: Desk, writer: Writer, folder: Path) -> list[Path]:
    """The books need none of the inputs, so they are written whatever has become of those."""
    books, failure, outcome = desk.books, None, None
    with ExitStack() as one_instant:
        try:
            binding.check_terms(desk)
            one_instant.enter_context(books.store.transaction("DEFERRED"))
            outcome = desk.job.outcome(desk.log())
        except OrchestratorError as error:
            if not books.round:
                raise
            failure = error
            with suppress(OrchestratorError):  # a change that only awaits the owner still gives answers their new ids
                binding.check_terms(desk, decided=True)
                books.hits.moved()
            one_instant.enter_context(books.store.transaction("DEFERRED"))
        revision, sheets = books.revision, with_books(desk, outcome.sheets if outcome else {})
        files = {folder / name: as_csv(sheet) for name, sheet in sheets.items()}
    if outcome:
        keep_summary(desk, outcome.summary, revision)

    own_folder = folder.resolve() == desk.folder / "results"  # where `run` writes, which must not fail at its very end
    recorded = writer.wrote(folder / "answers.csv")
    loses_none = recorded and (
        not desk.settings.marketplace.real_workers or _only_grows(folder / "answers.csv", files[folder / "answers.csv"])
    )
    listed = set() if loses_none else _listed_assignments(folder)
    ours = listed <= set(books.store.column("SELECT assignment_id FROM assignments"))  # no other campaign has these ids
    if recorded and not (ours or own_folder) and desk.settings.marketplace.real_workers:
        raise NotOurs(
            f"Nothing was written, because {folder / 'answers.csv'} has paid answers that this campaign's state lacks, "
            "as after losing or restoring it. Tick to take them back, or choose another --out."
        )
    paths = writer.write(files, earlier=lambda _: own_folder or bool(listed and ours and not recorded))
    if failure:
        raise InputError(f"{failure}", f"So {folder} has the answers and the ledger as of now, but not the result.")
    return paths


def with_books(desk: Desk, results: Mapping[str, Sheet]) -> dict[str, Sheet]:
    sheets = {**results, **campaign_sheets(desk.books, desk.settings.currency)}
    real = desk.settings.marketplace.real_workers
    return {name: sheet if real else _marked_simulated(sheet) for name, sheet in sheets.items()}


def predict(desk: Desk, items: Path, vectors: Path | None) -> Sheet:
    log = desk.log()
    if not (log.answers or log.final or any(log.machines.values()) or desk.gold):
        raise InputError("This campaign has no answers to learn from yet. Run it, or label some items with `review`.")
    sheet = desk.job.predict(log, items, vectors)
    simulated = log.answers and not desk.settings.marketplace.real_workers
    return _marked_simulated(sheet) if simulated else sheet


def campaign_sheets(books: Books, currency: str) -> dict[str, Sheet]:
    amendments = books.store.run("SELECT round, at, setting, old, new FROM amendments ORDER BY id")
    return {
        "answers.csv": books.answers.sheet(),
        "amendments.csv": Sheet(
            ("round", "time", "setting", "old", "new"),
            ((number, _time(at), *change) for number, at, *change in amendments),
        ),
        "ledger.csv": _payments(books.ledger.payments("paid"), currency, _tokens(books, currency)),
        "owed.csv": _payments(books.ledger.payments("owed", "due", "sent"), currency),
    }


def _marked_simulated(sheet: Sheet) -> Sheet:
    """Every row says so, since rows get copied out of their file."""
    return sheet.with_column(DRY_RUN, "simulated")


def _only_grows(path: Path, content: bytes) -> bool:
    with explaining(path):
        return content.removeprefix(BOM_UTF8).startswith(path.read_bytes().removeprefix(BOM_UTF8))


def _listed_assignments(folder: Path) -> set[str]:
    """Those of the export that is in the folder already."""
    try:
        return set(read_table(folder / "answers.csv").column("assignment_id"))
    except InputError:
        return set()


def _tokens(books: Books, currency: str) -> list[tuple[object, ...]]:
    """Each model's exact cost, and what rounds their sum up to the cents that count as spent."""
    costs = [(name, "tokens", cost) for name, cost in books.calls.costs().items()]
    costs.append(("", "rounding", to_decimal(books.calls.in_cents()[0]) - sum(cost for _, _, cost in costs)))
    return [("", name, kind, f"{cost:f}", to_decimal(0), currency, "paid") for name, kind, cost in costs if cost]


def _payments(payments: list[Payment], currency: str, others: Sequence[tuple[object, ...]] = ()) -> Sheet:
    rows = [
        (p.assignment_id, p.worker, p.kind, to_decimal(p.amount), to_decimal(p.fee), currency, p.state)
        for p in payments
    ]
    return Sheet(("assignment_id", "worker", "kind", "amount", "fee", "currency", "state"), [*rows, *others])


def _time(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
