"""What the page shows next. One thread refits and refills, and the server's only hands out what is ready."""

from collections.abc import Sequence
from contextlib import suppress
from threading import Event

from orchestrator.errors import TryAgain
from orchestrator.questions import AnswerLog, Estimate, Json, Question
from orchestrator.review.progress import advice
from orchestrator.review.session import ReviewSession, unlabelled

AHEAD = 8  # items that the browser holds
BATCH = 25  # draws at a time. More are drawn while `AHEAD` are still to do
USEFUL = 60  # doubtful items in hand: enough to last through a slow refit
REFIT_AFTER = 5  # labels
CHECK_EVERY = 3  # in the mixed queue, one label in this many is for the checking sample


class Queues:
    def __init__(self, review: ReviewSession) -> None:
        self._review, self._records, self._job = review, review.records, review.records.job
        self._crowd = review.crowd()
        log = self.log()
        self.find, self._estimate = review.finder(log), self._job.estimator(log)
        self.wanted = Event()  # set when `refill` may have work
        self.advice = ""
        self._doubtful: Sequence[Question] = []
        self._skipped: set[Question] = set()  # until the next review
        self._in_use: set[str] = set()
        self._exhausted: set[str] = set()
        self._fitted_at: int | None = None

    def log(self) -> AnswerLog:
        return self._records.join(*self._crowd)

    def label(self, question: Question, value: Json) -> None:
        self._records.save({question: value})
        self._skipped.discard(question)

    def skip(self, question: Question) -> None:
        self._skipped.add(question)

    def upcoming(self, queue: str, log: AnswerLog) -> tuple[list[Question], bool]:
        """The next items of "sample", "doubtful" or "mixed", and whether no more will come."""
        sources = {"sample", "doubtful"} if queue == "mixed" else {queue}
        self._in_use = sources
        self.wanted.set()
        sample = self._open(unlabelled(log), log) if "sample" in sources else []
        doubtful = self._open(self._doubtful, log) if "doubtful" in sources else []
        items: list[Question] = []
        while len(items) < AHEAD and (sample or doubtful):
            is_due = (len(log.final) + len(self._skipped) + len(items)) % CHECK_EVERY == 0
            items.append((sample if sample and (is_due or not doubtful) else doubtful).pop(0))
        return items, sources <= self._exhausted

    def figures(self, log: AnswerLog) -> dict[str, Estimate]:
        return {name: each for name, each in self._estimate(log).items() if each.basis == "review"}

    def refill(self) -> None:
        """It may take seconds, and only the thread that opened the campaign may call it."""
        self.wanted.clear()
        self._crowd, in_use = self._review.crowd(), self._in_use
        log = self.log()
        if "sample" in in_use - self._exhausted and len(self._open(unlabelled(log), log)) <= AHEAD:
            with suppress(TryAgain):
                if not self._review.draw(BATCH):
                    self._exhausted.add("sample")
            log = self.log()
        is_stale = self._fitted_at is None or abs(len(log.final) - self._fitted_at) >= REFIT_AFTER
        runs_low = "doubtful" not in self._exhausted and len(self._open(self._doubtful, log)) <= AHEAD
        if "doubtful" in in_use and (is_stale or runs_low):
            self._doubtful = self._job.most_useful(log, wanted := USEFUL + len(self._skipped))
            self._exhausted = (self._exhausted - {"doubtful"}) | (
                {"doubtful"} if len(self._doubtful) < wanted else set()
            )
        if is_stale:
            self._fitted_at, self._estimate = len(log.final), self._job.estimator(log)
            self.find = self._review.finder(log)
            self.advice = advice(self._job, log, self._job.outcome(log))

    def _open(self, questions: Sequence[Question], log: AnswerLog) -> list[Question]:
        return [each for each in questions if each not in log.final and each not in self._skipped]
