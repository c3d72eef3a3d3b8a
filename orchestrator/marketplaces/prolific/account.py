"""What the campaign file names at Prolific: the workspace, the project and the filters."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property

from orchestrator.campaign.settings import Settings
from orchestrator.campaign.storage.store import Store
from orchestrator.errors import InputError
from orchestrator.marketplaces.prolific.api.gateway import ProlificGateway
from orchestrator.marketplaces.prolific.api.records import Filter, Named
from orchestrator.marketplaces.prolific.settings import ProlificSettings
from orchestrator.money import Cents

SELECTS = {"countries": "current-country-of-residence", "languages": "fluent-languages"}
NEGATIVE_SECONDS = 1800  # since our latest payment; Prolific says ten minutes


class ProlificAccount:
    """Opening one checks the token and the currency. Only `project` creates anything."""

    def __init__(
        self, prolific: ProlificGateway, settings: Settings, table: ProlificSettings, known: str | None
    ) -> None:
        """`known`: the campaign's workspace, which stays its own when the account is given a second one."""
        self.prolific, self.settings, self.table = prolific, settings, table
        workspaces = prolific.workspaces()
        wanted = table.workspace or next((each.id for each in workspaces if each.id == known), None)
        self.workspace = self._choose("workspace", wanted, workspaces)
        currency = prolific.balance(self.workspace.id).currency
        if currency != settings.currency:
            raise InputError(
                f"{settings.path}: the budget is in {settings.currency}, and the Prolific workspace "
                f'"{self.workspace.name}" pays in {currency}. Set currency = "{currency}", and give the budget and '
                "pay.hourly in that currency."
            )

    def balance(self) -> Cents:
        return int(self.prolific.balance(self.workspace.id).available)

    def spendable(self, store: Store) -> Cents | None:
        """The balance, or None for as long as a negative one may be only the after-effect of many approvals."""
        if (balance := self.balance()) >= 0:
            return balance
        now = self.prolific.client.now()
        payments = store.one("SELECT count(*) FROM payments WHERE state IN ('sent', 'paid')")
        before, since = store.get("negative_balance", (None, now))
        if payments != before:
            store.set(negative_balance=(payments, since := now))
        return None if now < since + NEGATIVE_SECONDS else 0

    def project(self) -> str:
        """The one that the campaign file names, or else one that bears the campaign's name."""
        return self.named_project or self.prolific.project(self.workspace.id, self.settings.name)

    @cached_property
    def named_project(self) -> str | None:
        wanted = self.table.project
        return self._choose("project", wanted, self.prolific.projects(self.workspace.id)).id if wanted else None

    @cached_property
    def filters(self) -> list[Filter]:
        rate = {"filter_id": "approval_rate", "selected_range": {"lower": self.table.min_approval_rate, "upper": 100}}
        filters: list[Filter] = [rate] if self.table.min_approval_rate else []
        for key, filter_id in SELECTS.items():
            if names := getattr(self.table, key):
                keys = dict.fromkeys(self._choice(key, name) for name in names)
                filters.append({"filter_id": filter_id, "selected_values": list(keys)})
        return filters

    @cached_property
    def _choices(self) -> dict[str, dict[str, str]]:
        """For each filter, its choices' keys by their text."""
        return {
            each.filter_id: {str(text): key for key, text in (each.choices or {}).items()}
            for each in self.prolific.choices(self.workspace.id)
        }

    def _choice(self, key: str, name: str) -> str:
        where = f"{self.settings.path}: marketplace.{key}"
        if not (choices := self._choices.get(SELECTS[key])):
            raise InputError(f'{where} can\'t be used, because Prolific has no filter "{SELECTS[key]}".')
        if found := [choice for text, choice in choices.items() if _same(text, name)]:
            return found[0]
        nearest = get_close_matches(name.title(), choices, 3, 0.4) or list(choices)[:3]
        examples = ", ".join(f'"{text}"' for text in nearest)
        raise InputError(f'{where} has "{name}", which Prolific does not list. It has, say, {examples}.')

    def _choose(self, key: str, wanted: str | None, options: Sequence[Named]) -> Named:
        found = [each for each in options if wanted is None or each.id == wanted or _same(each.name, wanted)]
        if len(found) == 1:
            return found[0]
        listing = ", ".join(f'"{each.name}" ({each.id})' for each in found or options) or "none"
        raise InputError(
            f"{self.settings.path}: marketplace.{key} must name one {key}, by its title or id. Prolific has {listing}."
        )


def _same(text: str, typed: str) -> bool:
    return text.casefold().split() == typed.casefold().split()
