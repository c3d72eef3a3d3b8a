"""The owner's draws and labels, and how they join the crowd's answers in one log.

They are about the data, whoever else answers. So they lie beside the marketplaces' folders, where they outlast a
restart, serve the live campaign as they did its dry run, and never wait for a tick's transaction.
"""

import json
import sqlite3
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, fields, replace
from functools import cache
from hashlib import blake2b
from pathlib import Path
from secrets import token_hex

from orchestrator.errors import InputError, OrchestratorError, TryAgain
from orchestrator.hits.cards import Card, FactCard, PairCard, TextCard
from orchestrator.images import ImageFile
from orchestrator.jobs.base import Job
from orchestrator.migrations import migrate
from orchestrator.questions import CANT_TELL, AnswerLog, Draw, Json, Question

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


@dataclass(frozen=True)
class ReviewRecords:
    folder: Path
    job: Job
    frame: str  # changes with the data or the question. Chances hold only within one
    asked: str  # the owner's question. A label holds in another frame too, if this and its card are the same
    run: str  # tells one dry run from the next, and from the live campaign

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
            if len(self._draws(db)) != after:
                raise TryAgain("Another review of this campaign has just enlarged the sample. Try again.")
            refs = [self._ref(db, draw.question) for draw in draws]
            for ref, draw in zip(refs, draws, strict=True):
                numbers = {each.name: getattr(draw, each.name) for each in fields(draw) if each.name != "question"}
                db.execute("INSERT INTO draws VALUES (NULL, ?, ?, ?, ?)", (ref, self.run, heard, json.dumps(numbers)))
            yield refs

    def questions(self, crowd: AnswerLog) -> dict[str, Question | None]:
        """By ref. None is one whose row or wording has changed since."""
        with _open(self.folder) as db:
            return self._questions(db, crowd)

    def set_aside(self, crowd: AnswerLog) -> int:
        """How many labels no longer fit the data or the question."""
        with _open(self.folder) as db:
            questions = self._questions(db, crowd)
            latest = dict(db.execute("SELECT ref, value FROM labels ORDER BY id"))
        return sum(value is not None and not questions[ref] for ref, value in latest.items())

    def join(self, crowd: AnswerLog, experts: Collection[str] = ()) -> AnswerLog:
        """The whole log. Final answers are put in order among the draws, and the owner's overrule an expert's."""
        with _open(self.folder) as db:
            questions, draws = self._questions(db, crowd), self._draws(db)
            labels = db.execute("SELECT ref, value, after_draw FROM labels ORDER BY id").fetchall()
        ids = [draw[0] for draw in draws]
        heard = [count if run == self.run else 0 for _, _, run, count, _ in draws]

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

        sample = []
        for (_, ref, _, _, numbers), count in zip(draws, heard, strict=True):
            question = questions[ref]
            assert question  # it is of this frame
            draw = Draw(question, **json.loads(numbers))
            answers = count - bisect_right(moved, count - 1)
            sample.append(replace(draw, labels=bisect_right(times, draw.batch), answers=answers))
        gone = set(moved)  # or a prediction would see its own label
        votes = [each for at, each in enumerate(crowd.answers) if at not in gone] if gone else crowd.answers
        return replace(crowd, answers=votes, final={q: value for q, (_, value) in final}, sample=sample)

    def _draws(self, db: sqlite3.Connection) -> list[tuple[int, str, str, int, str]]:
        query = "SELECT draws.* FROM draws JOIN questions USING (ref) WHERE frame = ? ORDER BY id"
        return db.execute(query, (self.frame,)).fetchall()

    def _questions(self, db: sqlite3.Connection, crowd: AnswerLog) -> dict[str, Question | None]:
        finder: Callable[[], Callable[[Sequence[str]], Question]] = cache(lambda: self.job.questions_by_id(crowd))
        found: dict[str, Question | None] = {}
        for ref, frame, key, seconds, detail, seen in db.execute("SELECT * FROM questions"):
            question = Question("tuple", key, seconds, json.loads(detail))
            found[ref] = question if frame == self.frame else None
            if frame != self.frame:
                with suppress(InputError, KeyError):  # its row is gone, or it was another kind of job's
                    now = finder()(self.job.ids(question))
                    found[ref] = now if self._seen(now) == seen else None
        return found

    def _ref(self, db: sqlite3.Connection, question: Question) -> str:
        name = self.frame, question.key
        if row := db.execute("SELECT ref FROM questions WHERE frame = ? AND key = ?", name).fetchone():
            return str(row[0])
        ref, about = f"ref{token_hex(6)}", (question.seconds, json.dumps(question.detail), self._seen(question))
        db.execute("INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?)", (ref, *name, *about))
        return ref

    def _seen(self, question: Question) -> str:
        card = self.job.card(question)
        image = {"image": card.image.name} if isinstance(card, TextCard) and card.image else {}  # wherever it lies
        shown = self.asked, sorted((cells(card) | image).values())
        return blake2b(ascii(shown).encode(), digest_size=16).hexdigest()


def _agreed(crowd: AnswerLog, experts: Collection[str]) -> dict[Question, tuple[int, Json]]:
    """Each check that experts answered alike: where in the log the first did, and how. Where they differ, they vote."""
    said = defaultdict(list)
    for at, answer in enumerate(crowd.answers if experts else ()):
        if answer.worker in experts and answer.question.kind == "tuple" and answer.value != CANT_TELL:
            said[answer.question].append((at, answer.value))
    return {question: each[0] for question, each in said.items() if all(value == each[0][1] for _, value in each)}
