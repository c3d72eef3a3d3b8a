"""Each record's content as a short text, by which it is found again in a later edition of the tables."""

from collections.abc import Sequence
from functools import cache, cached_property
from zlib import crc32

from orchestrator.engines.crowdgame.matching.pairs import pair_question
from orchestrator.inputs.headers import column_key
from orchestrator.jobs.match.settings import MatchSettings
from orchestrator.jobs.match.tables import Tables
from orchestrator.questions import Question

TAG = 4  # hexadecimal digits for a column's name


class Contents:
    """A content is "SIDE:COLUMNS:DIGEST". It names the columns that it covers, so a new column changes no record."""

    def __init__(self, settings: MatchSettings, tables: Tables) -> None:
        self._settings, self._tables = settings, tables
        self._sides = {"left": tables.left} | ({"right": tables.right} if tables.right else {})
        self._digests, self._by_digest = cache(self._digests_under), cache(self._records_under)

    @cached_property
    def of_records(self) -> list[str]:
        contents = []
        for side, table in self._sides.items():
            tags = "".join(sorted(map(_tag, self._settings.row_columns(side, table)[1])))
            contents += [f"{side}:{tags}:{digest}" for digest in self._digests(side, tags).values()]
        return contents

    def records_with(self, contents: Sequence[str]) -> list[int]:
        """Every record that has one of these."""
        wanted, kinds = set(contents), {content.rpartition(":")[0] for content in contents}
        return [
            record
            for kind in kinds
            for record, digest in self._digests(*kind.split(":")).items()
            if f"{kind}:{digest}" in wanted
        ]

    def records(self, question: Question, content: str) -> tuple[int, int] | None:
        """A record keeps its id if it can. Otherwise any that reads the same will do, as workers saw no more."""
        found: list[int] = []
        names = question.detail["left"], question.detail["right"]
        for name, numbers, each in zip(names, self._tables.numbers, content.split(), strict=True):
            side, tags, digest = each.split(":")
            record = numbers.get(name, -1)
            if self._digests(side, tags).get(record) != digest or record in found:
                record = next((at for at in self._by_digest(side, tags).get(digest, ()) if at not in found), -1)
            if record < 0:
                return None
            found.append(record)
        return min(found), max(found)

    def locate(self, question: Question, content: str) -> Question | None:
        records = self.records(question, content)
        return records and pair_question(self._tables.ids[records[0]], self._tables.ids[records[1]])

    def _digests_under(self, side: str, tags: str) -> dict[int, str]:
        """By record."""
        table, wanted = self._sides[side], {tags[at : at + TAG] for at in range(0, len(tags), TAG)}
        columns = sorted((name for name in table.columns if _tag(name) in wanted), key=column_key)
        digests = (digest[:8].hex() for digest in table.only(columns).row_digests())
        return dict(enumerate(digests, len(self._tables.left) * (side == "right")))

    def _records_under(self, side: str, tags: str) -> dict[str, list[int]]:
        """The records with each digest."""
        records: dict[str, list[int]] = {}
        for record, digest in self._digests(side, tags).items():
            records.setdefault(digest, []).append(record)
        return records


def _tag(column: str) -> str:
    return f"{crc32(column_key(column).encode()):08x}"[:TAG]
