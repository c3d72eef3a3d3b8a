"""Operations that Amazon did not have, by which a requester holds its own records against the market's."""

from orchestrator.digests import digest_of
from orchestrator.market.requester import shapes
from orchestrator.market.requester.operations import Operations
from orchestrator.market.requester.shapes import Id, Reply, dollars


class RecordOperations(Operations):
    def get_tally(self, annotation_part: shapes.Annotation) -> Reply:
        """A summary of the HITs whose annotation holds this text."""
        marked = "FROM hits WHERE instr(annotation, ?)"
        hits = self._store.rows(f"SELECT id, submitted + reviewed {marked}", annotation_part)
        work = f"SELECT id FROM assignments WHERE hit IN (SELECT number {marked})"
        paid = self._store.value(f"SELECT sum(amount) FROM payments WHERE assignment_id IN ({work})", annotation_part)
        return {
            "NumberOfHITs": len(hits),
            "Digest": digest_of(hit_id for hit_id, _ in hits),
            "NumberSubmitted": sum(submitted for _, submitted in hits),
            "Paid": dollars(paid or 0),
        }

    def get_receipt(self, hit_id: Id) -> Reply:
        number = self._market.hits.get(hit_id)["number"]
        return {"Receipt": self._store.value("SELECT receipt FROM receipts WHERE hit = ?", number)}

    def claim(self, names: list[shapes.Annotation], holder: shapes.Token) -> Reply:
        """Gives the names that the holder has. For a day, each belongs to the first who asked for it."""
        for name in names:
            if not self._earlier_use("Claim", name):
                self._remember("Claim", name, holder)
        return {"Names": [name for name in names if (use := self._earlier_use("Claim", name)) and use[2] == holder]}
