"""A review from Python. The sheet and the page are two faces of it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from orchestrator.errors import InputError, OrchestratorError
from orchestrator.hits.cards import Card
from orchestrator.jobs.choices import answer_of
from orchestrator.questions import AnswerLog, Json, Question
from orchestrator.reports.exports import as_csv
from orchestrator.reports.status import SAMPLE_SIZE
from orchestrator.reports.writer import Writer
from orchestrator.review.records import ReviewRecords
from orchestrator.review.sheet import blank_sheet, read_labels

Ids = str | Sequence[str]  # an id, or a pair of them


@dataclass(frozen=True)
class ReviewItem:
    """One thing to label. It holds no prediction."""

    ids: tuple[str, ...]
    card: Card
    labels: Sequence[str]  # to choose from


@dataclass(frozen=True)
class ReviewSession:
    records: ReviewRecords
    crowd: Callable[[], tuple[AnswerLog, Collection[str]]]  # the answers as of now, and who is an expert
    writer: Writer
    encoding: str

    def log(self) -> AnswerLog:
        return self.records.join(*self.crowd())

    def draw(self, count: int = SAMPLE_SIZE, *, on_drawn: Callable[..., None] = lambda *_: None) -> list[ReviewItem]:
        """Enlarge the checking sample. `on_drawn` gets the questions and refs, and if it fails nothing is drawn."""
        crowd, experts = self.crowd()
        log = self.records.join(crowd, experts)
        draws = self.records.job.draw_sample(log, count)
        questions = [each.question for each in draws]
        with self.records.drawing(draws, len(log.sample), len(crowd.answers)) as refs:
            on_drawn(questions, refs)
        return self._items(questions)

    def doubtful(self, count: int = SAMPLE_SIZE) -> list[ReviewItem]:
        """Those whose labels would most improve the result. They feed no estimate."""
        return self._items(self.records.job.most_useful(self.log(), count))

    def to_do(self) -> list[ReviewItem]:
        """The part of the checking sample that has no label yet."""
        return self._items(unlabelled(self.log()))

    def look_up(self, ids: Ids) -> ReviewItem:
        return self._items([self.finder(self.log())(ids)])[0]

    def label(self, labels: Mapping[Ids, object]) -> int:
        """Give or correct the labels of any rows, all or none. None takes one back. Returns how many are new."""
        log, job = self.log(), self.records.job
        find = self.finder(log)
        asked = {find(ids): label for ids, label in labels.items()}
        return self._save({q: None if label is None else answer_of(job, q, label) for q, label in asked.items()}, log)

    def write_sheet(self, out: str | PathLike[str], count: int | None = None, *, doubtful: bool = False) -> int:
        """Write `count` more items, and return how many there were. With no count, those to do come first."""
        path, job, log = Path(out), self.records.job, self.log()
        if path.suffix.lower() in {".xlsx", ".xls", ".ods"}:
            raise InputError(f"The sheet is written as CSV, so call it {path.stem}.csv. You may save it as .xlsx.")
        taken_in = False
        with suppress(InputError):
            taken_in = bool(filled := self._read(path, log, self.encoding)) and filled.items() <= log.final.items()

        def write(questions: Sequence[Question], refs: Sequence[str]) -> None:
            if not questions:
                raise OrchestratorError("There is nothing to review: all is drawn or decided, or nothing is in yet.")
            self.writer.write({path: as_csv(blank_sheet(job, questions, refs))}, earlier=lambda _: taken_in)

        if not doubtful and (count or not unlabelled(log)):
            return len(self.draw(count or SAMPLE_SIZE, on_drawn=write))
        questions = job.most_useful(log, count or SAMPLE_SIZE) if doubtful else unlabelled(log)
        write(questions, self.records.remember(questions))
        return len(questions)

    def read_sheet(self, path: str | PathLike[str], encoding: str | None = None) -> int:
        """Take a filled sheet in, whole or not at all. Returns how many of its labels are new or changed."""
        log = self.log()
        return self._save(self._read(Path(path), log, encoding or self.encoding), log)

    def finder(self, log: AnswerLog) -> Callable[[Ids], Question]:
        columns, find = self.records.job.id_columns, self.records.job.questions_by_id(log)

        def question(ids: Ids) -> Question:
            named = [str(each).strip() for each in (ids if isinstance(ids, tuple | list) else [ids])]
            if len(named) != len(columns):
                raise InputError(f"A row is named by its {' and '.join(columns)}, and {ids!r} is not that.")
            return find(named)

        return question

    def _read(self, path: Path, log: AnswerLog, encoding: str) -> dict[Question, Json]:
        return read_labels(path, encoding, self.records.job, self.records.handed_out(log), self.finder(log))

    def _save(self, labels: Mapping[Question, Json], log: AnswerLog) -> int:
        self.records.save(labels)
        return sum(log.final.get(question) != value for question, value in labels.items())

    def _items(self, questions: Sequence[Question]) -> list[ReviewItem]:
        job = self.records.job
        return [ReviewItem(job.ids(each), job.card(each), list(job.choices(each))) for each in questions]


def unlabelled(log: AnswerLog) -> list[Question]:
    """In the order drawn, so that those who stop early have labelled a random sample too."""
    return [each.question for each in log.sample if each.question not in log.final]
