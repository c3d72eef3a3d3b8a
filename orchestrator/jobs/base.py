"""What a kind of job gives the campaign. Every tick loads this, so it stays light."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import ClassVar, Literal, TypeVar

from orchestrator.errors import InputError
from orchestrator.hits.cards import Card
from orchestrator.images import ImageFile
from orchestrator.inputs.image_files import ImageColumn
from orchestrator.inputs.sections import Section
from orchestrator.inputs.tables import Table
from orchestrator.questions import (
    USUAL_PRICES,
    AnswerLog,
    Draw,
    Estimate,
    Json,
    Kind,
    Prices,
    Proposal,
    Question,
    Situation,
    Summary,
)
from orchestrator.sheets import Sheet

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Context:
    """What a job needs to know of the rest of the campaign file."""

    seed: int = 0
    votes: Literal["weighted", "majority"] = "weighted"
    cache: Path | None = None  # a folder for prepared data, which may be emptied at any time
    replay: Path | None = None  # a recorded crowd's file: no rules, and only its pairs are candidates
    prices: Prices = USUAL_PRICES  # as expected, for what an outcome says of further spending
    pins: dict[str, str] = field(default_factory=dict)  # what a name stood for at first; a job adds those that it uses
    solo: bool = False  # nobody is hired, so machines may have the whole budget
    # The tuple checks asked so far, each with its `Job.content`. None, unless some were asked in another edition.
    asked: Callable[[str], Sequence[tuple[Question, str]]] = lambda edition: ()
    once_had: Callable[[str], bool] = lambda name: False  # whether a row, since removed, had this id


@dataclass(frozen=True)
class Outcome:
    """The full result, for exports and the report."""

    summary: Summary
    sheets: Mapping[str, Sheet]  # by file name, such as "matches.csv"
    # By key, for the answered tuples: P(yes), or the probability of each class.
    posteriors: Mapping[str, float] | Mapping[str, Sequence[float]] = field(default_factory=dict)
    rule_examples: Mapping[str, Sequence[Card]] = field(default_factory=dict)  # for rules put to the crowd
    classes: Sequence[Json] = (0, 1)
    variables: Mapping[str, "Outcome"] = field(default_factory=dict)  # where there are several, each one's own


class Job(ABC):
    """The user's data, loaded and prepared. Building one raises InputError for anything wrong in it."""

    id_columns: ClassVar[tuple[str, ...]] = ("id",)  # what names a question in the owner's sheet
    images: Mapping[str, ImageFile] = {}  # by name, all that its cards show

    @abstractmethod
    def propose(self, situation: Situation) -> Proposal:
        """Plan the next round."""

    @abstractmethod
    def card(self, question: Question) -> Card:
        """What the worker sees."""

    @abstractmethod
    def outcome(self, log: AnswerLog) -> Outcome:
        """The result, given these answers. It works on any log: empty, or with a worker left out."""

    @abstractmethod
    def describe(self) -> Mapping[str, str]:
        """Facts to read before paying, such as the number of candidates and the columns on show."""

    @property
    def most_found(self) -> float:
        """What `Summary.found` can reach, where the data sets a limit."""
        return inf

    def image(self, name: str) -> ImageFile:
        """One that a card has shown."""
        return look_up(self.images, name, "An image has changed since its HIT was made.")

    @property
    def edition(self) -> str:
        """A digest of the data as it was loaded, for a job whose data may change."""
        return ""

    def content(self, question: Question) -> str:
        """What a check or a list is about, whatever the ids and the order of the rows."""
        return ""

    def locate(self, question: Question, content: str) -> Question | None:
        """A question from another edition as it would be asked now, or None if nothing has its content."""
        return None

    def successor(self, question: Question) -> Question | None:
        """What to ask in place of a question whose content has been corrected."""
        return None

    def scheme(self) -> Sequence[Json]:
        """What answers are made of. Under a new wording they can stand only if none of it is lost."""
        return ()

    def rows(self) -> Sequence[str]:
        """The content of each row from which the checking sample is drawn. With none, a change starts it afresh."""
        return ()

    def among(self, rows: Sequence[str]) -> bytes:
        """For each of `rows()`, 1 if another edition's had it too."""
        return bytes(map(set(rows).__contains__, self.rows()))

    def personal_on_show(self) -> Sequence[str]:
        """The columns that look personal, and that workers see because the campaign file names them."""
        return []

    def gold(self) -> Mapping[Question, Json]:
        """Questions whose answer the owner has given in `known`."""
        return {}

    def longest(self) -> Question | None:
        """The question with the largest card, if that may be too large for a page."""
        return None

    def double_coded(self) -> Sequence[Question]:
        """The random questions that go to two people, for agreement."""
        return []

    def draw_sample(self, log: AnswerLog, count: int) -> Sequence[Draw]:
        """Up to `count` more draws to append to `log.sample`, none of them drawn or decided before."""
        return []

    def most_useful(self, log: AnswerLog, count: int) -> Sequence[Question]:
        """Up to `count` questions, neither drawn nor decided, on which the owner's answer helps most. Best first."""
        return []

    def for_machine(self, log: AnswerLog, name: str, price: float, money_left: float) -> Sequence[Question]:
        """The questions worth putting to a machine now, best first, and none on which it has an opinion.

        `price` is that of one call, and `money_left` what is neither spent nor reserved, both in cents.
        """
        return []

    def predict(self, log: AnswerLog, items: Path, vectors: Path | None = None) -> Sheet:
        """Results for the rows of another file, from what these answers have taught."""
        raise InputError("Only a [label] campaign can predict.")

    def ids(self, question: Question) -> tuple[str, ...]:
        """The question's cells under `id_columns`."""
        return (question.key,)

    def questions_by_id(self, log: AnswerLog) -> Callable[[Sequence[str]], Question]:
        """The reverse of `ids`, for any row of the data. It raises InputError for ids that name none."""
        questions = {self.ids(answer.question): answer.question for answer in log.answers}
        return lambda ids: look_up(questions, tuple(ids), f"{ids[0]!r} is no question of this campaign.")

    def choices(self, question: Question) -> Mapping[str, Json]:
        """The answers that a question allows, by the label that stands for each in a sheet."""
        return {"1": 1, "0": 0}

    def estimator(self, log: AnswerLog) -> Callable[[AnswerLog], Mapping[str, Estimate]]:
        """Predict once. The function returned takes milliseconds, for this log with labels or draws added or undone."""
        estimates = self.outcome(log).summary.estimates
        return lambda _: estimates


def look_up(found: Mapping[Key, Value], key: Key, problem: str) -> Value:
    if key not in found:
        raise InputError(f"{problem} Correct or remove it.")
    return found[key]


class JobTable(Section, ABC):
    """A job's table in the campaign file. Every tick reads it, so it knows nothing of the `Job` or its engine."""

    amendable: ClassVar[frozenset[str]] = frozenset({"known", "rules", "aliases", "encoding"})
    """The keys that may change once the campaign has started. All others, and their files' rows, are bound."""
    growing: ClassVar[tuple[str, ...]] = ()
    """But for these tables, whose rows may change. The job must then say what its `edition` is."""
    worded: ClassVar[tuple[str, ...]] = ()
    """And these keys, which may change if the owner says whether earlier answers stand."""

    strategy: str = "adaptive"
    encoding: str = "utf-8"
    """The encoding of every text file of the job, such as `"cp1252"`."""

    @property
    @abstractmethod
    def title(self) -> str:
        """What the work is called in a list of HITs."""

    def required(self, key: str) -> Sequence[str]:
        """The columns by which the job finds the header, and the sheet, of the table that this key names."""
        return ()

    def row_columns(self, key: str, table: Table) -> tuple[str | None, Sequence[str]]:
        """For a growing table: its id column, and the columns in which a change makes a row another."""
        return None, self.required(key)

    def misfit(self) -> tuple[str, bool] | None:
        """What seems wrong with the question as it is worded, and whether that is certain."""
        return None

    def hit_title(self, kinds: Collection[Kind]) -> str:
        """What one HIT is called, given the kinds of question in it."""
        if "rule" not in kinds:
            return self.title
        return f"{self.title}, and judge some rules" if len(kinds) > 1 else "Judge some general rules"

    @property
    def shows_images(self) -> bool:
        return False

    def image_column(self) -> ImageColumn:
        """The files, where it shows images. A campaign is bound to their content."""
        raise NotImplementedError

    @property
    def sets_own_prices(self) -> bool:
        """Whether questions carry a set `reward`, instead of being paid by time."""
        return False


class JobSettings(JobTable):
    """A table that builds its own job, which is all that `register_job` needs."""

    @abstractmethod
    def load(self, context: Context) -> Job:
        """Read the user's files and prepare the engine."""
