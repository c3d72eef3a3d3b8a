"""Prolific recruits and pays, and its participants work on the pages of `orchestrator market serve`."""

from contextlib import AbstractContextManager

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.marketplaces.prolific.settings import TOKEN, ProlificSettings


class Prolific(ProlificSettings):
    """The kind in the registry. Commands that never connect load only this and the settings."""

    def connect(self, desk: Desk) -> AbstractContextManager[Marketplace]:
        from orchestrator.marketplaces.prolific.connection import connect

        return connect(desk, self, desk.credentials.require(TOKEN, "Make one in Prolific's web app."))
