"""Fills HITs of a set duration from an engine's ranking, as far as the caps allow."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, inf

from orchestrator.errors import InputError
from orchestrator.hits.pricing import Tariff
from orchestrator.money import Cents
from orchestrator.mturk_formats import MAX_BYTES
from orchestrator.questions import Ask, Kind, Prices, Question

MOST_UNFILLED = 32  # HITs tried for each question, which keeps packing linear
SHORTEST_SHARE = 15  # seconds of work; less is not worth a HIT of its own, whose pay is rounded up
OVERFILL = 1.05  # so that a pace just over 1 doesn't cost each HIT a whole question


def check_size(question: Question, page: str) -> None:
    """Refuse a question whose page alone is more than a HIT holds."""
    if (size := len(page.encode())) > MAX_BYTES:
        raise InputError(
            f"The page for {question.key} takes {size:,} bytes, and a HIT holds {MAX_BYTES:,}. "
            "Shorten that row, the instructions or the codebook, or list fewer columns in `show`."
        )


@dataclass(eq=False)
class Draft:
    """A HIT in the making."""

    slots: int
    questions: list[Question] = field(default_factory=list)
    seconds: float = 0.0
    shut_out: frozenset[str] = frozenset()  # the workers who have answered or authored one of its questions
    reward: Cents = 0
    top_up_reserve: Cents = 0  # for each slot
    cost: Cents = 0  # of all its slots, everything included
    page: str = ""

    @property
    def kind(self) -> Kind:
        """The kind of question that takes most of its time."""
        time_by_kind: Counter[Kind] = Counter()
        for question in self.questions:
            time_by_kind[question.kind] += ceil(question.seconds)
        return time_by_kind.most_common(1)[0][0]

    @property
    def nominal_seconds(self) -> float:
        return sum(question.seconds for question in self.questions)

    @property
    def timed(self) -> bool:
        """Whether it is paid by time, and not at a set price."""
        return self.questions[0].reward is None


@dataclass
class Packer:
    """Packs one batch. `money` and `answers` count down as it goes."""

    tariff: Tariff
    render: Callable[[Sequence[Question]], str]
    money: float  # whole cents, except at piece rates
    answers: float = inf
    answered: Mapping[str, Collection[str]] = field(default_factory=dict)  # workers, by question key
    most_shut_out: float = inf  # where workers are few, a HIT of second opinions must leave some eligible
    one_question_each: bool = False
    piece_rates: Prices | None = None  # what each answer costs, in place of its share of a HIT
    team: frozenset[str] = frozenset()  # if known, all who are there: each gets work, and each slot a taker
    top_up_money: float = inf  # the part of `money` that is not tied to a recruiter's open places
    _length: float = field(init=False)  # of a full HIT in this batch, in seconds

    def pack(self, asks: Sequence[Ask], spares: Iterable[Ask] = ()) -> list[Draft]:
        """Buy from the top of `asks` until one can't be afforded, then fill thin HITs from `spares`."""
        self._length = self.tariff.hit_seconds
        if self.team:
            work = sum(self.tariff.seconds(ask.question) * ask.answers for ask in asks)
            self._length = min(self._length, max(work / len(self.team), SHORTEST_SHARE))
        drafts: list[Draft] = []
        unfilled: list[Draft] = []
        for ask in asks:
            if not self._has_takers(ask.answers, self.answered.get(ask.question.key, ())):
                continue
            draft = self._room_for(ask, unfilled) or Draft(ask.answers)
            if not self._add(draft, ask.question):
                break
            if len(draft.questions) == 1:
                drafts.append(draft)
                if not self._stands_alone(ask.question):
                    unfilled = [*unfilled[-MOST_UNFILLED:], draft]
        for ask in spares:
            # A HIT that is priced by its time wastes nothing by being short, once it is worth opening.
            thin = [draft for draft in unfilled if self.tariff.frozen_reward or self._half_empty(draft)]
            if spot := self._room_for(ask, thin):
                self._add(spot, ask.question)
        rendered = [part for draft in drafts for part in self._render(draft)]
        if self.tariff.frozen_reward:
            return [draft for draft in rendered if not self._half_empty(draft)] or rendered
        return rendered

    def _stands_alone(self, question: Question) -> bool:
        return self.one_question_each or question.reward is not None

    def _half_empty(self, draft: Draft) -> bool:
        return draft.seconds < self._length / 2

    def _has_takers(self, slots: int, shut_out: Collection[str]) -> bool:
        return not self.team or len(self.team.difference(shut_out)) >= slots

    def _room_for(self, ask: Ask, drafts: Sequence[Draft]) -> Draft | None:
        if self._stands_alone(ask.question):
            return None
        latest_start = self._length * OVERFILL - self.tariff.seconds(ask.question)
        workers = self.answered.get(ask.question.key, ())
        for draft in drafts:
            if draft.slots == ask.answers and draft.seconds <= latest_start:
                fewest = min(len(draft.shut_out), len(workers))
                shut_out = draft.shut_out.union(workers)
                if len(shut_out) <= max(self.most_shut_out, fewest) and self._has_takers(draft.slots, shut_out):
                    return draft
        return None

    def _add(self, draft: Draft, question: Question) -> bool:
        """Put the question in and reprice the HIT, unless that would pass a cap."""
        seconds = draft.seconds + self.tariff.seconds(question)
        reward = self.tariff.reward(seconds) if question.reward is None else question.reward
        reserve = self.tariff.top_up_reserve(reward, seconds) if question.reward is None else 0
        cost = draft.slots * (reward + self.tariff.fees.on_reward(reward, draft.slots) + reserve)
        extra = draft.slots * self.piece_rates.cost(question) if self.piece_rates else cost - draft.cost
        reserved = draft.slots * (reserve - draft.top_up_reserve)
        if extra > self.money or reserved > self.top_up_money or draft.slots > self.answers:
            return False
        self.money -= extra
        self.top_up_money -= reserved
        self.answers -= draft.slots
        draft.questions.append(question)
        draft.shut_out = draft.shut_out.union(self.answered.get(question.key, ()))
        draft.seconds, draft.reward, draft.top_up_reserve, draft.cost = seconds, reward, reserve, cost
        return True

    def _render(self, draft: Draft) -> Iterator[Draft]:
        """The HIT with its page, or the smaller HITs that it is repacked into."""
        draft.page = self.render(draft.questions)
        size, count = len(draft.page.encode()), len(draft.questions)
        if size <= MAX_BYTES:
            yield draft
            return
        if count == 1:
            check_size(draft.questions[0], draft.page)
        self.money += draft.cost
        self.top_up_money += draft.slots * draft.top_up_reserve
        self.answers += draft.slots * count
        fits = 1 + bisect(range(2, count), MAX_BYTES, key=lambda n: len(self.render(draft.questions[:n]).encode()))
        for questions in (draft.questions[:fits], draft.questions[fits:]):
            part = Draft(draft.slots)
            for question in questions:
                self._add(part, question)
            if part.questions:
                yield from self._render(part)
