"""Compares the ledger with the marketplace, to the cent."""

from collections import Counter
from collections.abc import Iterator

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.storage.books import Books
from orchestrator.money import to_decimal


def audit(desk: Desk, marketplace: Marketplace) -> list[str]:
    """Every difference. It changes nothing on either side."""
    differences = [*_totals(desk.books), *_hits(desk.books, marketplace), *marketplace.funding.audit()]
    differences += (
        f"The marketplace has lost assignment {p.assignment_id}, and its {p.kind} of {to_decimal(p.amount)}."
        for p in desk.books.ledger.lost()
    )
    if desk.settings.simulated:  # no other campaign shares the embedded market, so its total is ours
        charged = marketplace.gateway.account().charged or 0
        spent = desk.books.ledger.totals().spent - desk.books.calls.in_cents()[0]
        if charged != spent:
            differences.append(
                f"The marketplace has charged {to_decimal(charged)}; the ledger has {to_decimal(spent)}."
            )
    return differences


def _totals(books: Books) -> Iterator[str]:
    totals = books.ledger.totals()
    spent, promised = books.store.run("SELECT total(spent), total(reserved) FROM payments").fetchone()
    if totals.overspent:
        yield f"The ledger is {to_decimal(totals.overspent)} over the budget."
    held = books.store.one("SELECT total(amount) FROM holds")
    tokens_spent, tokens_reserved = books.calls.in_cents()
    for name, total, parts in (
        ("spent", totals.spent, spent + tokens_spent),
        ("reserved", totals.reserved, promised + held + tokens_reserved),
    ):
        if total != parts:
            yield f"The ledger has {to_decimal(total)} {name}, but its entries add up to {to_decimal(int(parts))}."


def _hits(books: Books, marketplace: Marketplace) -> Iterator[str]:
    hits = books.hits
    ours = {hits.annotation(hit): hit for hit in hits.where("hit_id IS NOT NULL OR state = 'intended'")}
    theirs = [remote for remote in marketplace.gateway.hits() if remote.annotation.startswith(f"{hits.campaign_id}:")]
    copies = Counter(remote.annotation for remote in theirs)
    for remote in theirs:
        hit = ours.get(remote.annotation)
        if hit is None:
            yield f"HIT {remote.id} is a stray: it bears this campaign's mark, and is not in the ledger."
        elif copies[remote.annotation] > 1 and remote.id != hit.hit_id:
            yield f"HIT {remote.id} is a duplicate of {hit.hit_id or 'one that is still being published'}."
        elif (remote.reward, remote.slots) != (hit.reward, hit.slots):
            yield (
                f"HIT {remote.id} has {remote.slots} slots at {to_decimal(remote.reward)}; "
                f"the ledger has {hit.slots} at {to_decimal(hit.reward)}."
            )
        elif hit.is_over and remote.claimable:
            yield f"HIT {remote.id} can still be claimed, but no money is reserved for it."
        elif hit.is_over and remote.submitted > hit.submitted:
            yield f"HIT {remote.id} has {remote.submitted} assignments; the ledger has {hit.submitted}."
    for annotation, hit in ours.items():
        if hit.hit_id and not copies[annotation]:
            yield f"HIT {hit.hit_id} is in the ledger, and not at the marketplace."
