"""The first live check: Prolific's test study, which is free, and which only selected workspaces have.

It takes the owner, as a test participant, along a participant's whole way. The campaign's books are not touched.
"""

import secrets
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

from tenacity import RetryError, Retrying, retry_if_not_result, stop_after_delay, wait_fixed

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop.buying import CampaignBuyer
from orchestrator.campaign.preparation.opening import first_proposal
from orchestrator.campaign.records import Extensions, HitType, NewHit
from orchestrator.errors import InputError, OrchestratorError
from orchestrator.images import named_in
from orchestrator.marketplaces.prolific.account import ProlificAccount
from orchestrator.marketplaces.prolific.api.client import Declined, ProlificClient
from orchestrator.marketplaces.prolific.api.gateway import ProlificGateway
from orchestrator.marketplaces.prolific.api.records import APPROVED, AWAITING_REVIEW, TrialStudy
from orchestrator.marketplaces.prolific.arrivals.probe import probe
from orchestrator.marketplaces.prolific.arrivals.visits import VisitGateway
from orchestrator.marketplaces.prolific.recruiting.drafting import new_study, pool_terms
from orchestrator.marketplaces.prolific.settings import TOKEN, ProlificSettings
from orchestrator.marketplaces.prolific.storage.studies import StudyTerms
from orchestrator.marketplaces.self_hosted import connect_to_market

PATIENCE, POLL_SECONDS = 1800, 3  # seconds


def run_trial(desk: Desk, email: str, say: Callable[[str], None]) -> None:
    """Returns once a submission has been answered at our market and handed in at Prolific."""
    settings, table, code = desk.settings, desk.settings.marketplace, secrets.token_hex(4).upper()
    if not isinstance(table, ProlificSettings):
        raise InputError(f'{settings.path}: a test study needs kind = "prolific" under [marketplace].')
    tariff, token = settings.tariff(), desk.credentials.require(TOKEN, "Make one in Prolific's web app.")
    if not (pages := CampaignBuyer(desk, tariff).pack(first_proposal(desk).asks)):
        raise OrchestratorError("This campaign would publish no HIT. `orchestrator check` says why.")
    terms = StudyTerms(round(tariff.hit_seconds / 60), tariff.wage(tariff.hit_seconds), fee=0)
    with ExitStack() as stack:
        prolific = ProlificGateway(stack.enter_context(closing(ProlificClient(table.api_url, token))))
        account = ProlificAccount(prolific, settings, table, None)
        market = stack.enter_context(connect_to_market(desk, table.url))
        if trouble := probe(table.site, market.account):
            raise OrchestratorError(trouble)
        name = f"{settings.name}, test {code}"
        draft = prolific.draft(
            replace(new_study(account, terms, account.project(), name, code, account.filters), places=1)
        )
        stack.callback(_tidy, prolific.delete_draft, draft)
        study = _publish(prolific, draft, email)
        stack.callback(_tidy, lambda each: prolific.transition(each, "STOP"), study.id)

        visits = VisitGateway(market.gateway.client)
        visits.open_pool(study.id, pool_terms(account, terms, prolific.study(draft), code))
        if images := named_in(pages[0].page):
            market.gateway.send_images(images, desk.job.image)
        hit_type = HitType(settings.job.title, "A test.", terms.reward, PATIENCE)
        hit = NewHit(hit_type, pages[0].page, 1, PATIENCE, code, f"test {code}", Extensions(pool=study.id))
        stack.callback(_tidy, market.gateway.expire, market.gateway.publish(hit))
        say(f"Sign in to Prolific as {email}, and take the study at {study.url}. Waiting for you to finish it.")

        def went_through() -> bool:
            answered = (prolific.submission(visit.id) for visit in visits.all(study.id) if visit.status == "Submitted")
            return any(each and each.status in {AWAITING_REVIEW, APPROVED} for each in answered)

        waiting = Retrying(
            stop=stop_after_delay(PATIENCE), wait=wait_fixed(POLL_SECONDS), retry=retry_if_not_result(bool)
        )
        try:
            waiting(went_through)
        except RetryError:
            reached = ", ".join(visit.status for visit in visits.all(study.id)) or "none"
            raise OrchestratorError(
                f"Nobody finished the test study in time. Visits to the market: {reached}."
            ) from None


def _publish(prolific: ProlificGateway, draft: str, email: str) -> TrialStudy:
    with suppress(Declined):  # an earlier test may have made them
        prolific.add_test_participant(email)
    try:
        return prolific.publish_test(draft)
    except Declined as refusal:
        raise OrchestratorError(
            f"{refusal} Only selected workspaces have test studies, and the address must be new to Prolific. Ask "
            "Prolific's support to enable them, or run a pilot of one place instead."
        ) from None


def _tidy(action: Callable[[str], object], name: str) -> None:
    """What is left behind costs nothing, so a refusal must not hide the result."""
    with suppress(OrchestratorError):
        action(name)
