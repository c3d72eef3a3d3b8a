"""The campaign file."""

from decimal import Decimal
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal

from pydantic import Field

from orchestrator.campaign.marketplaces.base import MarketplaceSettings
from orchestrator.campaign.marketplaces.registry import MARKETPLACES
from orchestrator.hits.pricing import Tariff
from orchestrator.inputs.campaign_file import CampaignFile
from orchestrator.inputs.sections import Amount, Section, UserFile
from orchestrator.jobs.base import JobTable
from orchestrator.jobs.registry import JOBS
from orchestrator.money import Cents, Fees, Money, to_cents
from orchestrator.simulation.settings import SimulationSettings

DEFAULT_ROUNDS = 40
DEFAULT_WORKER_SHARE = 0.25


class PaySettings(Section):
    hourly: Amount = Field(Decimal("12.00"), gt=0)
    hit_minutes: float = Field(3, ge=0.1, le=60)
    top_up_share: Decimal = Field(Decimal("0.25"), ge=0, le=1)

    @property
    def seconds_allowed(self) -> int:
        """How long a worker may hold a HIT."""
        return round(max(30, 10 * self.hit_minutes) * 60)


class VoteSettings(Section):
    method: Literal["weighted", "majority"] = "weighted"


class WorkerSettings(Section):
    gold_share: float = Field(0.05, ge=0, le=0.5)
    max_share: float | None = Field(None, gt=0, le=1)
    bar_flagged: bool | None = None
    screening_questions: int = Field(0, ge=0, le=20)
    screening_pass_percent: int = Field(80, ge=0, le=100)


class RoundSettings(Section):
    quorum: float = Field(0.9, gt=0, le=1)
    deadline_hours: float = Field(6, gt=0)
    hit_lifetime_hours: float = Field(24, ge=30 / 3600, le=14 * 24)
    reposts: int = Field(3, ge=0, le=10)


class TemplateSettings(Section):
    base: UserFile | None = None
    rule: UserFile | None = None
    tuple: UserFile | None = None
    enumerate: UserFile | None = None


class NotifySettings(Section):
    command: list[str] | None = Field(None, min_length=1)
    webhook: str | None = Field(None, pattern=r"^https?://")


class Header(Section):
    """The keys above the first table."""

    name: str = Field(pattern=r"^\w[\w .-]*$", max_length=100)
    budget: Amount = Field(le=10**9)
    currency: Literal["USD", "GBP"] = "USD"
    max_answers: int | None = Field(None, ge=0)
    max_rounds: int | None = Field(None, ge=0)
    seed: int = Field(0, ge=0, lt=2**32)
    instructions: str = Field("", max_length=20_000)
    env_file: UserFile | None = None


SECTIONS: dict[str, type[Section]] = {
    "pay": PaySettings,
    "votes": VoteSettings,
    "workers": WorkerSettings,
    "rounds": RoundSettings,
    "templates": TemplateSettings,
    "notify": NotifySettings,
    "simulation": SimulationSettings,
}


class Settings(Header):
    path: Path
    job_kind: str
    job: JobTable
    marketplace: MarketplaceSettings
    pay: PaySettings
    votes: VoteSettings
    workers: WorkerSettings
    rounds: RoundSettings
    templates: TemplateSettings
    notify: NotifySettings
    simulation: SimulationSettings

    def money(self, cents: Cents) -> Money:
        return Money(cents, self.currency)

    @property
    def simulated(self) -> bool:
        return self.marketplace.kind == "simulated"

    @property
    def replay(self) -> Path | None:
        """The recorded crowd, if this is a run on one."""
        return self.simulation.recorded if self.simulated else None

    @property
    def worker_share(self) -> float:
        """The largest share of the answers that one worker may give."""
        return self.workers.max_share or (1.0 if self._workers_are_chosen else DEFAULT_WORKER_SHARE)

    @property
    def bars_flagged(self) -> bool:
        return not self._workers_are_chosen if self.workers.bar_flagged is None else self.workers.bar_flagged

    @property
    def _workers_are_chosen(self) -> bool:
        return self.marketplace.invited or self.replay is not None

    def last_round(self, start: int = 0) -> int | None:
        """Unless the owner sets a cap, the papers' methods keep their own batch sizes and have none."""
        if self.max_rounds is None and self.job.strategy == "adaptive":
            return start + DEFAULT_ROUNDS
        return self.max_rounds

    def tariff(self) -> Tariff:
        """What HITs should cost, before anything is measured and without asking the marketplace."""
        wanted = Tariff(to_cents(self.pay.hourly), self.pay.hit_minutes * 60, self.pay.top_up_share, Fees())
        return self.marketplace.tariff(wanted)


def load_settings(path: Path) -> Settings:
    """Read and check a campaign file. The InputError lists every problem in it."""
    file = CampaignFile(path)
    tables = ("marketplace", *SECTIONS, *JOBS)
    top = {key: value for key, value in file.tables.items() if key not in tables}
    header = file.section(Header, "", {"name": path.stem, **top}, tables)
    sections = {name: file.section(model, name, file.tables.get(name, {})) for name, model in SECTIONS.items()}
    jobs = {
        name: file.section(JOBS[name].load("settings"), name, file.tables[name]) for name in JOBS if name in file.tables
    }
    if len(jobs) != 1:
        file.complain("", "", f"a campaign needs exactly one of {', '.join(f'[{name}]' for name in JOBS)}.")
    marketplace = _marketplace(file)
    file.finish()
    ((job_kind, job),) = jobs.items()
    values = {**dict(header or ()), **sections, "job_kind": job_kind, "job": job, "marketplace": marketplace}
    settings = Settings.model_construct(None, path=path.resolve(), **values)
    for conflict in settings.marketplace.conflicts(settings):
        file.complain(*conflict)
    file.finish()
    return settings


def _marketplace(file: CampaignFile) -> MarketplaceSettings | None:
    """Keys that belong to another kind are passed over, so that `kind` alone turns a dry run live."""
    table = file.tables.get("marketplace", {})
    kind = str(table.get("kind", "simulated")) if isinstance(table, dict) else None
    if kind not in MARKETPLACES:
        file.complain("marketplace", "kind", f"choose one of {', '.join(MARKETPLACES)}.")
        return None
    model: type[MarketplaceSettings] = resolve_name(MARKETPLACES[kind])
    foreign = table.keys() - model.model_fields.keys()
    if foreign:
        foreign &= {key for name in MARKETPLACES.values() for key in resolve_name(name).model_fields}
    own = {key: value for key, value in table.items() if key not in foreign}
    return file.section(model, "marketplace", {**own, "kind": kind})
