"""The optional screening test, made of the owner's known answers."""

from random import Random
from typing import cast

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.gateway import Gateway
from orchestrator.campaign.records import Requirement
from orchestrator.errors import InputError
from orchestrator.hits.cards import TextCard, TupleCard
from orchestrator.hits.gold import alternate
from orchestrator.questions import Question


def screening_questions(desk: Desk) -> list[Question]:
    wanted = desk.settings.workers.screening_questions
    if wanted > len(desk.gold):
        raise InputError(
            f"{desk.settings.path}: the screening test takes its {wanted} questions from `known`, which has "
            f"{len(desk.gold)}. Add rows to it, or lower workers.screening_questions."
        )
    chance = Random(f"screening {desk.settings.seed}")
    chosen = list(alternate(chance.sample(list(desk.gold), len(desk.gold)), desk.gold, chance))[:wanted]
    return chance.sample(chosen, wanted)


def screening_requirement(desk: Desk) -> list[Requirement]:
    workers, test = desk.settings.workers, desk.books.store.get("screening")
    if not (workers.screening_questions and test):
        return []
    return [Requirement(test["id"], "GreaterThanOrEqualTo", workers.screening_pass_percent)]


def set_up_screening(desk: Desk, gateway: Gateway) -> None:
    """Make the qualification that the test grants, if one is wanted and there is none yet."""
    books = desk.books
    if not desk.settings.workers.screening_questions or books.store.get("screening"):
        return
    from orchestrator.hits.screening import screening_test

    questions = screening_questions(desk)
    books.hits.remember(questions)
    items = [(books.hits.field(q), cast(TupleCard, desk.job.card(q)), desk.gold[q]) for q in questions]
    if images := [card.image.name for _, card, _ in items if isinstance(card, TextCard) and card.image]:
        gateway.send_images(images, desk.job.image)
    qualification = gateway.qualification(
        f"Screening for campaign {books.hits.campaign_id}",
        f"A short test for: {desk.settings.job.title}",
        screening_test(desk.settings.instructions, items),
    )
    books.store.set(screening={"id": qualification, "keys": [question.key for question in questions]})
