"""Connects to Prolific and to our market, and joins the two."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.errors import OrchestratorError
from orchestrator.marketplaces.prolific.account import ProlificAccount
from orchestrator.marketplaces.prolific.api.client import ProlificClient
from orchestrator.marketplaces.prolific.api.gateway import ProlificGateway
from orchestrator.marketplaces.prolific.funding import ProlificFunding
from orchestrator.marketplaces.prolific.recruiting.study_control import pause
from orchestrator.marketplaces.prolific.settings import ProlificSettings
from orchestrator.marketplaces.prolific.storage.studies import Studies
from orchestrator.marketplaces.self_hosted import connect_to_market


@contextmanager
def connect(
    desk: Desk, table: ProlificSettings, token: str, keys: tuple[str, str] | None = None
) -> Iterator[Marketplace]:
    """A tick that can't reach our market goes no further, so this is where the study is paused for that."""
    books = desk.books
    with ExitStack() as stack:
        prolific = ProlificGateway(stack.enter_context(closing(ProlificClient(table.api_url, token))))
        account = ProlificAccount(prolific, desk.settings, table, books.store.get("workspace"))
        studies = Studies(books, table.reserve_share)
        try:
            market = stack.enter_context(connect_to_market(desk, table.url, keys))
        except OrchestratorError:
            if studies.current():
                pause(account, studies)
                books.alerts.post("site", f"The market at {table.url} can't be used. The study is paused until it can.")
            raise
        if not books.round:
            books.store.set(workspace=account.workspace.id)
        endpoint = f"{market.endpoint}, paying from workspace {account.workspace.id} at {table.api_url}"
        yield Marketplace(market.gateway, ProlificFunding(books, studies, account, market), endpoint, market.account)
