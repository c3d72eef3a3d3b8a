"""A HIT's receipt: all that our books know of it and the marketplace does not. Our own market keeps one with each."""

import json
import zlib
from base64 import b64decode, b64encode

from orchestrator.campaign.storage.books import Books
from orchestrator.campaign.storage.hits import Hit
from orchestrator.jobs.editions import Origin
from orchestrator.questions import Json, Question

LONGEST = 400_000  # characters that the market takes
COLUMNS = ("round", "attempt", "kind", "seconds", "expected_seconds", "timed")


def write_receipt(books: Books, hit: Hit) -> str | None:
    """The first HIT of a round also carries the engine's memory, if there is room."""
    questions = books.hits.questions(hit.fields).values()
    origins = books.hits.origins("field IN (SELECT value FROM json_each(?))", json.dumps(hit.fields))
    receipt = {
        "salt": books.store.get("salt"),
        "tokens": books.calls.spent,  # of which the marketplace knows nothing else
        "hit": {name: getattr(hit, name) for name in COLUMNS},
        "questions": [(q.kind, q.key, q.seconds, q.detail, q.reward) for q in questions],
        "origins": {field: origins[field][1] if field in origins else None for field in hit.fields},
    }
    later = books.store.one("SELECT 1 FROM hits WHERE round = ? AND hit_id NOTNULL", hit.round)
    for extra in ({} if later else {"memory": books.store.get("memory")}, {}):
        if len(text := b64encode(zlib.compress(json.dumps(receipt | extra).encode(), 1)).decode()) <= LONGEST:
            return text
    return None


def read_receipt(books: Books, text: str | None) -> dict[str, Json]:
    """Take in its questions, and give its HIT's columns. Without a receipt, a HIT is only work to be paid for."""
    if not text:
        return {**dict(zip(COLUMNS, (max(1, books.round), 0, "", 1, 1, False), strict=True)), "fields": ""}
    receipt = _opened(text)
    books.hits.identify(salt=receipt["salt"])
    books.calls.catch_up(receipt.get("tokens", 0))
    for field, question, origin in questions_on(text):
        books.hits.keep(field, question, origin)
    if "memory" in receipt:
        books.store.set(memory=receipt["memory"])
    return {**{name: receipt["hit"][name] for name in COLUMNS}, "fields": " ".join(receipt["origins"])}


def questions_on(text: str) -> list[tuple[str, Question, Origin | None]]:
    """Each with its field."""
    receipt = _opened(text)
    rows = zip(receipt["origins"].items(), receipt["questions"], strict=True)
    return [(field, Question(*row), origin and Origin(*origin)) for (field, origin), row in rows]


def _opened(text: str) -> Json:
    return json.loads(zlib.decompress(b64decode(text)))
