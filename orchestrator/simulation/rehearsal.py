"""A job against a crowd with no marketplace in between: quick enough for forecasts and experiments."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from orchestrator.jobs.base import Job
from orchestrator.money import Cents
from orchestrator.questions import USUAL_PRICES, Answer, AnswerLog, Json, Prices, Proposal, Situation
from orchestrator.simulation.crowd import Crowd


@dataclass(frozen=True)
class Rehearsal:
    log: AnswerLog
    spent: float  # cents, at the forecast prices
    rounds: int
    memory: Json = None  # the engine's


FRESH = Rehearsal(AnswerLog(), 0.0, 0)


def rehearse(
    job: Job,
    crowd: Crowd,
    budget: Cents,
    *,
    prices: Prices = USUAL_PRICES,
    max_answers: int | None = None,
    max_rounds: int | None = None,
    on_round: Callable[[Situation, Proposal], None] | None = None,
    after: Rehearsal = FRESH,
) -> Rehearsal:
    """Play rounds until a cap is reached or the engine has nothing to ask. Everybody answers at once.

    It carries on `after` an earlier rehearsal, whose spend, answers and rounds count against the caps.
    """
    answers, unanswerable = list(after.log.answers), set(after.log.unanswerable)
    answered: defaultdict[str, set[str]] = defaultdict(set)
    for answer in answers:
        answered[answer.question.key].add(answer.worker)
    spent, rounds, memory = after.spent, after.rounds, after.memory
    while rounds != max_rounds:
        situation = Situation(
            AnswerLog(tuple(answers), frozenset(unanswerable)),
            prices,
            money_left=int(budget - spent),
            answers_left=None if max_answers is None else max_answers - len(answers),
            round=rounds + 1,
            rounds_left=None if max_rounds is None else max_rounds - rounds,
            memory=memory,
        )
        proposal = job.propose(situation)
        if on_round:
            on_round(situation, proposal)
        for ask in proposal.asks:
            question, cost = ask.question, prices.cost(ask.question)
            if spent + cost * ask.answers > budget or len(answers) + ask.answers > (max_answers or 1e18):
                break
            fresh = (worker for worker in crowd.arrivals([question]) if worker not in answered[question.key])
            workers = list(islice(fresh, ask.answers))
            if len(workers) < ask.answers:
                unanswerable.add(question.key)
            for worker in workers:
                reply = crowd.reply(worker, question)
                answers.append(Answer(question, worker, reply.value, rounds + 1, reply.seconds))
                answered[question.key].add(worker)
                spent += cost
        if len(answers) > len(situation.log.answers):
            rounds, memory = rounds + 1, proposal.memory
        elif unanswerable == situation.log.unanswerable:
            break
    return Rehearsal(AnswerLog(answers, frozenset(unanswerable)), spent, rounds, memory)
