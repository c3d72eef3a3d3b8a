"""Turns asks into HITs that the campaign can afford."""

from collections.abc import Sequence
from math import inf
from random import Random

from orchestrator.campaign.desk import Desk
from orchestrator.hits.packer import Draft, Packer
from orchestrator.hits.pricing import Tariff
from orchestrator.money import Cents
from orchestrator.questions import KINDS, Ask, Question


def answers_left(desk: Desk) -> int | None:
    cap = desk.settings.max_answers
    return None if cap is None else max(0, cap - desk.books.hits.answers_ordered())


def pack(desk: Desk, tariff: Tariff, money: Cents, asks: Sequence[Ask], spares: Sequence[Ask] = ()) -> list[Draft]:
    settings, books, room = desk.settings, desk.books, answers_left(desk)

    def render(questions: Sequence[Question]) -> str:
        """Shuffled, so that a question's place gives away neither gold nor what the model expects."""
        shuffled = Random(f"{settings.seed} {questions[0].key}").sample(questions, len(questions))
        shuffled.sort(key=lambda question: KINDS.index(question.kind))
        return desk.pages.xml([(books.hits.field(question), desk.job.card(question)) for question in shuffled])

    packer = Packer(
        tariff,
        render,
        money,
        answers=inf if room is None else room,
        answered=books.answers.workers_of(ask.question for ask in (*asks, *spares)),
        most_shut_out=books.answers.workforce() // 2 if settings.marketplace.few_workers else inf,
        one_question_each=settings.replay is not None,
    )
    asked = {ask.question for ask in asks}
    return packer.pack(asks, (spare for spare in spares if spare.question not in asked))
