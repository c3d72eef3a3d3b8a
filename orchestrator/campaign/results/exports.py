"""The campaign's own sheets: every paid answer, every payment, and every amendment."""

from datetime import UTC, datetime

from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.ledger import Payment
from orchestrator.money import to_decimal
from orchestrator.sheets import Sheet


def campaign_sheets(books: Books, currency: str) -> dict[str, Sheet]:
    """The rows are read as the sheets are written."""
    answers = books.store.run(
        "SELECT round, hit_id, assignment_id, answers.worker, questions.kind, key, value, "
        "vote AND standing IS NOT 'left out', round(pace * questions.seconds, 1) FROM answers "
        "CROSS JOIN assignments ON assignments.id = assignment CROSS JOIN hits ON hits.id = hit "
        "CROSS JOIN questions USING (field) CROSS JOIN workers ON workers.worker = answers.worker "
        "WHERE NOT rejected ORDER BY answers.id"
    )
    amendments = books.store.run("SELECT round, at, setting, old, new FROM amendments ORDER BY id")
    return {
        "answers.csv": Sheet(
            ("round", "hit_id", "assignment_id", "worker", "kind", "question", "answer", "used", "seconds"),
            answers,
        ),
        "amendments.csv": Sheet(
            ("round", "time", "setting", "old", "new"),
            ((number, _time(at), *change) for number, at, *change in amendments),
        ),
        "ledger.csv": _payments(books.ledger.payments("paid"), currency),
        "owed.csv": _payments(books.ledger.payments("owed", "due", "sent"), currency),
    }


def _payments(payments: list[Payment], currency: str) -> Sheet:
    rows = [
        (p.assignment_id, p.worker, p.kind, to_decimal(p.amount), to_decimal(p.fee), currency, p.state)
        for p in payments
    ]
    return Sheet(("assignment_id", "worker", "kind", "amount", "fee", "currency", "state"), rows)


def _time(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
