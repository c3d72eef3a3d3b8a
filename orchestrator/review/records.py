"""The owner's draws and labels, and how they join the crowd's answers in one log.

They are about the data, whoever else answers. So they lie beside the marketplaces' folders, where they outlast a
restart, serve the live campaign as they did its dry run, and never wait for a tick's transaction.
"""

import json
import sqlite3
import zlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import blake2b
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

from orchestrator.errors import InputError, OrchestratorError, TryAgain
from orchestrator.hits.cards import Card, FactCard, PairCard, TextCard
from orchestrator.images import ImageFile
from orchestrator.jobs.base import Job
from orchestrator.jobs.editions import Origin, Present
from orchestrator.migrations import migrate
from orchestrator.questions import CANT_TELL, NO_ANSWERS, AnswerLog, Draw, Json, Question

FOLDER, DATABASE = "review", "review.db"
BUSY_SECONDS = 60


@contextmanager
def _open(folder: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction on a connection of its own, so any thread may call. Merely looking leaves no files."""
    path = folder / DATABASE
    try:
        if write:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        where = path if write or path.exists() else ":memory:"
        with closing(sqlite3.connect(where, timeout=BUSY_SECONDS, isolation_level=None)) as db:
            migrate(db, __package__, path)
            with db:
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield db
    except (sqlite3.DatabaseError, OSError) as error:
        raise OrchestratorError(f"Can't use your labels in {path}: {error}. If the disk is full, make room.") from error


def revision(folder: Path) -> int:
    """Rises with every draw and every label."""
    if not (folder / DATABASE).exists():
        return 0
    with _open(folder) as db:
        return int(db.execute("SELECT (SELECT count(*) FROM draws) + (SELECT count(*) FROM labels)").fetchone()[0])


def last_wording(folder: Path) -> tuple[str, Sequence[Json]] | None:
    """That under which the owner was last given something to label, and its classes."""
    with _open(folder) as db:
        row = db.execute("SELECT * FROM wordings ORDER BY rowid DESC LIMIT 1").fetchone()
    return (row[0], json.loads(row[1])) if row else None


def carry_over(folder: Path, old: str, new: str, classes: Sequence[Json]) -> None:
    """Let the labels and the draws of one wording count under another."""
    if (folder / DATABASE).exists():
        with _open(folder, write=True) as db:
            db.execute("UPDATE questions SET wording = ? WHERE wording = ?", (new, old))
            db.execute("REPLACE INTO wordings VALUES (?, ?)", (new, json.dumps(classes)))


def cells(card: Card) -> dict[str, str]:
    """What a card shows, by the column that it gets in a sheet."""
    match card:
        case TextCard(image=ImageFile(path=path)):
            return {"image": str(path.absolute())} | ({"text": card.text} if card.text else {})
        case TextCard():
            return {"text": card.text}
        case PairCard():
            sides = ("left", "right")
            return {f"{side}_{name}": text for name, *both in card.rows for side, text in zip(sides, both, strict=True)}
        case FactCard():
            return dict(card.rows)
    return {}


class HandedOut(NamedTuple):
    ids: tuple[str, ...]  # as they were then
    question: Question | None  # as it is now. None if its row or wording has changed since


@dataclass(frozen=True)
class ReviewRecords:
    folder: Path
    present: Present
    frame: str  # chances hold only within one. A label holds in another too, if its card is the same
    run: str  # tells one dry run from the next, and from the live campaign
    _among: dict[str, bytes] = field(default_factory=dict, init=False)  # by edition, as in `Draw`

    @property
    def job(self) -> Job:
        return self.present.job

    def remember(self, questions: Iterable[Question]) -> list[str]:
        """Each question's ref."""
        with _open(self.folder, write=True) as db:
            return [self._ref(db, question) for question in questions]

    def save(self, labels: Mapping[Question, Json]) -> None:
        """All or none. None takes a label back."""
        with _open(self.folder, write=True) as db:
            db.executemany(
                "INSERT INTO labels (ref, value, after_draw) SELECT ?, ?, coalesce(max(id), 0) FROM draws",
                [(self._ref(db, q), None if value is None else json.dumps(value)) for q, value in labels.items()],
            )

    @contextmanager
    def drawing(self, draws: Sequence[Draw], after: int, heard: int) -> Iterator[list[str]]:
        """Append to a sample of `after` draws, unless the block fails. Gives their refs."""
        with _open(self.folder, write=True) as db:
            if len(self._draws(db, self._questions(db, NO_ANSWERS))) != after:
                raise TryAgain("Another review of this campaign has just enlarged the sample. Try again.")
            refs = [self._ref(db, draw.question) for draw in draws]
            (batch,) = db.execute("SELECT coalesce(max(id), 0) FROM draws").fetchone()
            for ref, draw in zip(refs, draws, strict=True):
                db.execute("INSERT INTO draws VALUES (NULL, ?, ?, ?, ?, ?)", (ref, self.run, heard, draw.chance, batch))
            if not db.execute("SELECT 1 FROM populations WHERE edition = ?", (self.job.edition,)).fetchone():
                contents = zlib.compress("\n".join(self.job.rows()).encode(), 1)
                db.execute("INSERT INTO populations VALUES (?, ?)", (self.job.edition, contents))
            yield refs

    def handed_out(self, crowd: AnswerLog) -> dict[str, HandedOut]:
        """By ref."""
        with _open(self.folder) as db:
            now, found = self._questions(db, crowd), {}
            for ref, key, detail in db.execute("SELECT ref, key, detail FROM questions"):
                found[ref] = HandedOut((), now[ref])
                with suppress(KeyError, ValueError):  # it was another kind of job's
                    found[ref] = HandedOut(self.job.ids(Question("tuple", key, 0, json.loads(detail))), now[ref])
        return found

    def set_aside(self, crowd: AnswerLog) -> int:
        """How many labels no longer fit the data or the question."""
        with _open(self.folder) as db:
            questions = self._questions(db, crowd)
            latest = dict(db.execute("SELECT ref, value FROM labels ORDER BY id"))
        return sum(value is not None and not questions[ref] for ref, value in latest.items())

    def join(self, crowd: AnswerLog, experts: Collection[str] = ()) -> AnswerLog:
        """The whole log. Final answers are put in order among the draws, and the owner's overrule an expert's."""
        with _open(self.folder) as db:
            questions = self._questions(db, crowd)
            draws = self._draws(db, questions)
            labels = db.execute("SELECT ref, value, after_draw FROM labels ORDER BY id").fetchall()
        ids, heard = list(draws), [draw.answers for draw in draws.values()]

        own: dict[Question, tuple[int, Json]] = {}  # the number of draws before it was first decided, and its label
        for ref, value, after_draw in labels:
            if (question := questions[ref]) and value is None:
                own.pop(question, None)
            elif question:
                own[question] = own.get(question, (bisect_right(ids, after_draw),))[0], json.loads(value)
        decided = {
            question: (next((drawn for drawn, count in enumerate(heard) if count > at), len(draws)), value)
            for question, (at, value) in _agreed(crowd, experts).items()
        }
        moved = [at for at, each in enumerate(crowd.answers) if each.worker in experts and each.question in decided]
        decided |= {q: (min(when, decided.get(q, (when,))[0]), value) for q, (when, value) in own.items()}
        final = sorted(decided.items(), key=lambda each: each[1][0])
        times = [when for _, (when, _) in final]

        sample = [
            replace(draw, labels=bisect_right(times, draw.batch), answers=count - bisect_right(moved, count - 1))
            for draw, count in zip(draws.values(), heard, strict=True)
        ]
        gone = set(moved)  # or a prediction would see its own label
        votes = [each for at, each in enumerate(crowd.answers) if at not in gone] if gone else crowd.answers
        return replace(crowd, answers=votes, final={q: value for q, (_, value) in final}, sample=sample)

    def _draws(self, db: sqlite3.Connection, questions: Mapping[str, Question | None]) -> dict[int, Draw]:
        """By id, those whose rows are still there. They are a sample of such rows, with the same inclusion chances."""
        rows = db.execute(
            "SELECT id, ref, run, heard, chance, batch, edition FROM draws JOIN questions USING (ref) "
            "WHERE frame = ? ORDER BY id",
            (self.frame,),
        ).fetchall()
        first: dict[Question, Any] = {}
        for row in rows:
            if question := questions[row[1]]:
                first.setdefault(question, row)
        drawn, left = (Counter(row[5] for row in each) for each in (rows, first.values()))
        draws, starts = {}, dict[int, int]()
        for place, (question, (number, _, run, heard, chance, batch, edition)) in enumerate(first.items()):
            chance, start = chance * (drawn[batch] / left[batch]), starts.setdefault(batch, place)
            draws[number] = Draw(question, chance, start, 0, heard * (run == self.run), self._rows_of(db, edition))
        return draws

    def _rows_of(self, db: sqlite3.Connection, edition: str) -> bytes:
        if edition != self.job.edition and edition not in self._among:
            (contents,) = db.execute("SELECT contents FROM populations WHERE edition = ?", (edition,)).fetchone()
            self._among[edition] = self.job.among(zlib.decompress(contents).decode().split())
        return self._among.get(edition, b"")

    def _questions(self, db: sqlite3.Connection, crowd: AnswerLog) -> dict[str, Question | None]:
        finder: Callable[[], Callable[[Sequence[str]], Question]] = cache(lambda: self.job.questions_by_id(crowd))
        found: dict[str, Question | None] = {}
        for ref, frame, key, seconds, detail, seen, *rest in db.execute("SELECT * FROM questions"):
            question, origin = Question("tuple", key, seconds, json.loads(detail)), Origin(*rest)
            found[ref] = self.present.find(question, origin) if frame == self.frame else None
            if frame != self.frame and origin.wording == self.present.wording:
                with suppress(InputError, KeyError):  # its row is gone, or it was another kind of job's
                    now = finder()(self.job.ids(self._moved(question, origin)))
                    found[ref] = now if self._seen(now) == seen else None
        return found

    def _moved(self, question: Question, origin: Origin) -> Question:
        """Another frame's content may mean nothing here, and then its ids are all there is to go by."""
        with suppress(ValueError, KeyError):
            return self.present.find(question, origin) or question
        return question

    def _ref(self, db: sqlite3.Connection, question: Question) -> str:
        origin = self.present.origin(question)
        query = "SELECT ref FROM questions WHERE (frame, key, edition, wording) = (?, ?, ?, ?)"
        if row := db.execute(query, (self.frame, question.key, origin.edition, origin.wording)).fetchone():
            return str(row[0])
        ref, about = f"ref{token_hex(6)}", (question.seconds, json.dumps(question.detail), self._seen(question))
        row = ref, self.frame, question.key, *about, *origin
        db.execute("INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        db.execute("REPLACE INTO wordings VALUES (?, ?)", (origin.wording, json.dumps(self.job.scheme())))
        return ref

    def _seen(self, question: Question) -> str:
        card = self.job.card(question)
        image = {"image": card.image.name} if isinstance(card, TextCard) and card.image else {}  # wherever it lies
        return blake2b(ascii(sorted((cells(card) | image).values())).encode(), digest_size=16).hexdigest()


def _agreed(crowd: AnswerLog, experts: Collection[str]) -> dict[Question, tuple[int, Json]]:
    """Each check that experts answered alike: where in the log the first did, and how. Where they differ, they vote."""
    said = defaultdict(list)
    for at, answer in enumerate(crowd.answers if experts else ()):
        if answer.worker in experts and answer.question.kind == "tuple" and answer.value != CANT_TELL:
            said[answer.question].append((at, answer.value))
    return {question: each[0] for question, each in said.items() if all(value == each[0][1] for _, value in each)}
