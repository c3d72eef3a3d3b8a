"""The yes/no questions that clean a list, and what the crowd has said to them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import exp, inf
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgather.domain import Domain
from orchestrator.engines.crowdgather.queries import Mention
from orchestrator.engines.crowdgather.responses import Response
from orchestrator.questions import CANT_TELL, Answer, AnswerLog, Json, Question
from orchestrator.votes.annotations import Annotations, Posterior
from orchestrator.votes.perception import Expectation
from orchestrator.votes.weighted import weighted

Vote: TypeAlias = Callable[[Annotations, Floats | None], Posterior]

# Assumed, in seconds: whether a thing exists takes a search, and whether two names agree takes a look.
FACT_SECONDS = 12
SOURCE_SECONDS = 20  # to open a page and find the entry on it
PAIR_SECONDS = 6
MOST_VOTES, CONFIRMATION_VOTES = 5, 2  # on one check; and on one that only bears out what is accepted anyway
WITHDRAWN = -10.0  # the evidence of that no, in log-odds
# Nearly every check is true, so voters who often can't find a real entity look the same as voters who guess. They are
# taken to tell true from false as people usually do, and to lean as far as need be. A yes then counts for much.
CHECKERS = Expectation(signal=2.5, signal_spread=0.1, noise=0.7, noise_spread=0.3, bias_spread=3.0)


def weighted_checks(annotations: Annotations, prior: Floats | None) -> Posterior:
    return weighted(annotations, prior, CHECKERS)


class Check(NamedTuple):
    """Is `subject` real, and where it is said to be? Or, with `other`: are these two the same entity?"""

    subject: Mention
    other: Mention | None = None
    next_source: str = ""  # tried because an earlier one was voted down

    @classmethod
    def of(cls, question: Question) -> Self:
        subject, *others = map(Mention.from_json, question.detail["about"])
        return cls(subject, others[0] if others else None, question.detail.get("next_source", ""))

    @property
    def about(self) -> list[Mention]:
        return [self.subject, self.other] if self.other else [self.subject]

    def question(self, domain: Domain, prior: float, fields: Mapping[str, str] | None = None) -> Question:
        """`prior` is the chance of a true yes before any vote. It is kept to weigh the votes with."""
        names = (f"{name!r} in {domain.name(place)}".removesuffix(" in ") for name, place in self.about)
        key = f"{'same' if self.other else 'real'}: {' and '.join(names)}"
        about = [mention.to_json() for mention in self.about]
        detail: dict[str, Json] = {"about": about, "prior": round(prior, 3), "fields": fields or {}}
        if self.next_source:
            key, detail = f"{key}, by {self.next_source}", detail | {"next_source": self.next_source}
        return Question("tuple", key, PAIR_SECONDS if self.other else FACT_SECONDS, detail)


class CheckVotes:
    """The votes on every check so far. An author's own is not weighed, but a sole author's no withdraws the entry."""

    # What a vote is taken to be worth before any is in, and the bounds on a prior: none is gold.
    USUAL_RIGHT = 0.8
    SUREST = 0.98

    def __init__(self, log: AnswerLog, responses: Sequence[Response], vote: Vote) -> None:
        shown = [(each, Check.of(each.question)) for each in log.answers if each.question.kind == "tuple"]
        cast = [(answer, check) for answer, check in shown if answer.value != CANT_TELL]
        self.questions = {check: answer.question for answer, check in cast}
        self.shown = [(mention, answer.worker, answer.round) for answer, check in shown for mention in check.about]
        """The names that checkers have seen, with who saw each and in which round."""
        self.final = {Check.of(question).subject: bool(real) for question, real in log.final.items()}
        self._votes = Counter(check for _, check in cast)
        self._evidence: dict[Check, float] = {}
        self.right = np.full(2, self.USUAL_RIGHT)
        """The chance that one more vote is right, if the truth is no and if it is yes."""
        denied = {check for answer, check in cast if answer.question.authors == (answer.worker,) and not answer.value}
        self._withdrawn = {check for check in denied if not check.other}
        answers = _disinterested(cast, responses)
        if not answers:
            return
        items = {question.key: at for at, question in enumerate(self.questions.values())}
        annotations = Annotations(
            item=np.array([items[answer.question.key] for answer in answers]),
            worker=np.unique([answer.worker for answer in answers], return_inverse=True)[1],
            label=np.array([int(answer.value) for answer in answers]),
            items=len(items),
        )
        yes = np.clip([question.detail["prior"] for question in self.questions.values()], 1 - self.SUREST, self.SUREST)
        posterior = vote(annotations, np.column_stack([1 - yes, yes]))
        self._evidence = dict(
            zip(self.questions, np.diff(posterior.evidence)[:, 0].clip(-30, 30).tolist(), strict=True)
        )
        self.right = posterior.next_right.mean(0)

    def evidence(self, check: Check) -> float:
        """The log-likelihood ratio of its votes, yes against no."""
        return WITHDRAWN if check in self._withdrawn else self._evidence.get(check, 0.0)

    def likelihood_ratio(self, check: Check) -> float:
        return exp(self.evidence(check))

    def count(self, check: Check) -> int:
        return self._votes[check]


def _disinterested(cast: Sequence[tuple[Answer, Check]], responses: Sequence[Response]) -> list[Answer]:
    """The votes of those who had not typed the entry in an earlier round."""
    subjects = {check.subject for _, check in cast}
    first_typed = {
        (response.worker, entry.mention): response.round
        for response in reversed(responses)
        for entry in response.entries
        if entry.mention in subjects
    }
    return [
        answer
        for answer, check in cast
        if answer.worker not in answer.question.authors
        and first_typed.get((answer.worker, check.subject), inf) >= answer.round
    ]
