"""The keys and tables of a campaign file. `loading` reads one."""

from abc import ABC
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from orchestrator.hits.pricing import Tariff
from orchestrator.inputs.sections import Amount, Section, UserFile, spelled
from orchestrator.jobs.base import JobTable
from orchestrator.machines.settings import MAX_MACHINES, MachineSettings
from orchestrator.money import Cents, Fees, Money, to_cents
from orchestrator.simulation.settings import SimulationSettings

DEFAULT_ROUNDS = 40
DEFAULT_WORKER_SHARE = 0.25
NAME_ADVICE = (
    "it names a folder, so use only letters, digits, spaces, dots, hyphens and underscores, and start with a letter "
    'or a digit, as in name = "my-study". Without this key, the name is that of the file'
)


class PaySettings(Section):
    hourly: Amount = Field(Decimal("12.00"), ge=0)
    """A HIT's reward is this rate times its expected time. `"0"` is for unpaid colleagues."""
    hit_minutes: float = Field(3, ge=0.1, le=60)
    """How long a full HIT should take. A worker may hold it for ten times that, and at least 30 minutes."""
    top_up_share: Decimal = Field(Decimal("0.25"), ge=0, le=1)
    """The share of each reward that is reserved for a top-up, in case the HIT proves underpaid."""

    @property
    def unpaid(self) -> bool:
        return not self.hourly

    @property
    def seconds_allowed(self) -> int:
        """How long a worker may hold a HIT."""
        return round(max(30, 10 * self.hit_minutes) * 60)


class VoteSettings(Section):
    method: Literal["weighted", "majority"] = "weighted"
    """Weigh workers by their record, or count all alike. The `paper` strategy takes a majority of three."""


class WorkerSettings(Section):
    gold_share: float = Field(0.05, ge=0, le=0.5)
    """The share of questions about items or pairs that are taken from `known`, to test workers."""
    max_share: float | None = Field(None, gt=0, le=1)
    """The largest share of the answers that one worker may give. Left out, 0.25, or 1 when self-hosted."""
    bar_flagged: bool | None = None
    """Whether flagged workers get no more HITs. Left out, `true`, or `false` when self-hosted."""
    screening_questions: int = Field(0, ge=0, le=20)
    """The length of an unpaid entry test, which is drawn from `known`."""
    screening_pass_percent: int = Field(80, ge=0, le=100)
    """The pass mark of that test."""
    experts: list[str] = Field(default_factory=list)
    """The names of invited people whose answers are final, like yours."""

    def find_experts(self, names: Mapping[str, str]) -> dict[str, str | None]:
        """Each expert's id, if anybody has that name. `names` holds no name that a worker chose."""
        ids = {" ".join(name.casefold().split()): worker for worker, name in names.items()}
        return {name: name if name in names else ids.get(" ".join(name.casefold().split())) for name in self.experts}


class RoundSettings(Section):
    quorum: float = Field(0.9, gt=0, le=1)
    """The next round starts once this share of a round's answers is in."""
    deadline_hours: float = Field(6, gt=0)
    """The next round also starts after this long, if any answer is in."""
    hit_lifetime_hours: float = Field(24, ge=30 / 3600, le=14 * 24)
    """For how long a HIT can be accepted."""
    reposts: int = Field(3, ge=0, le=10)
    """How often missing answers are ordered again."""


class TemplateSettings(Section):
    base: UserFile | None = None
    """The page around the questions."""
    rule: UserFile | None = None
    """A vote on a rule."""
    tuple: UserFile | None = None
    """A question about one item, pair or entity."""
    enumerate: UserFile | None = None
    """A request for a list."""
    glance: UserFile | None = None
    """A request to rate the sizes of places."""
    prompt: UserFile | None = None
    """A language model's prompt."""


class NotifySettings(Section):
    command: list[str] | None = Field(None, min_length=1)
    """A program and its arguments, as a list. It gets each event as JSON on its standard input."""
    webhook: Annotated[str, spelled("https?://.*", "give an address that starts with https:// or http://")] | None = (
        None
    )
    """An address that gets each event as JSON, by POST."""


class MarketplaceTable(Section, ABC):
    """What is known of a marketplace without connecting to it. Each kind extends `MarketplaceSettings`."""

    real_money: ClassVar[bool] = True
    real_workers: ClassVar[bool] = True
    few_workers: ClassVar[bool] = False  # so a HIT must not shut out most of those seen so far
    invited: ClassVar[bool] = False  # the owner chose the workers, so none is capped or barred by default
    on_payroll: ClassVar[bool] = False  # the owner pays the workers, from the marketplace's records
    poll_seconds: ClassVar[float] = 30
    why_untaken: ClassVar[str] = "The pay may be too low, the requirements too strict, or workers.max_share too small."
    amendable: ClassVar[frozenset[str]] = frozenset()

    kind: str

    @property
    def fees(self) -> Fees:
        """What it is expected to charge."""
        return Fees()

    def tariff(self, wanted: Tariff) -> Tariff:
        """The fees and limits to expect, for forecasts that are made without connecting."""
        return replace(wanted, fees=self.fees)


class Header(Section):
    """The keys above the first table."""

    name: Annotated[str, spelled(r"\w[\w .-]*", NAME_ADVICE)] = Field(max_length=100)
    """The campaign's name, and so that of its state folder, `NAME.campaign/`."""
    budget: Amount = Field(le=10**9)
    """The hard cap, with rewards, fees, tax, top-ups, reposts and tokens included."""
    currency: Literal["USD", "GBP"] = "USD"
    """Pounds are for Prolific workspaces that pay in them, and for dry runs."""
    max_answers: int | None = Field(None, ge=0)
    """A second cap. Every paid answer counts, including gold, votes on rules and malformed answers."""
    max_rounds: int | None = Field(None, ge=0)
    """The most rounds to spread the budget over. Left out, 40, or no cap for the papers' strategies."""
    seed: int = Field(0, ge=0, lt=2**32)
    """The same seed and the same answers give the same decisions."""
    instructions: str = Field("", max_length=20_000)
    """Plain text that is shown above every HIT. Say what counts as a "yes", with examples."""
    env_file: UserFile | None = None
    """A private (`chmod 600`) file of `NAME=value` credentials, which override the environment."""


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
    marketplace: MarketplaceTable
    pay: PaySettings
    votes: VoteSettings
    workers: WorkerSettings
    rounds: RoundSettings
    templates: TemplateSettings
    notify: NotifySettings
    simulation: SimulationSettings
    machines: tuple[MachineSettings, ...] = ()

    def money(self, cents: Cents) -> Money:
        return Money(cents, self.currency)

    @property
    def usual_state(self) -> Path:
        """Where the state lies unless --state says otherwise."""
        return self.path.with_name(f"{self.name}.campaign")

    @property
    def files(self) -> list[Path]:
        """The campaign file, and every file that it names."""
        tables = (self, *self.machines, *(value for _, value in self if isinstance(value, Section)))
        return [value for table in tables for _, value in table if isinstance(value, Path)]

    @property
    def models(self) -> list[MachineSettings]:
        """The machines that are called, and not read from a file."""
        return [machine for machine in self.machines if machine.url]

    @property
    def simulated(self) -> bool:
        return self.marketplace.kind == "simulated"

    @property
    def solo(self) -> bool:
        return self.marketplace.kind == "solo"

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

    def conflicts(self) -> Iterator[tuple[str, str, str]]:
        """The table, the key and the reason, for each setting that others rule out."""
        if self.machines and (self.job_kind == "gather" or self.job.strategy != "adaptive"):
            yield "machines", "", 'machines serve [label] and [match], with strategy = "adaptive". Remove this table.'
        if len(self.machines) > MAX_MACHINES:
            yield "machines", "", f"a campaign can weigh {MAX_MACHINES} machines at most. Keep the best."
        if len({machine.name.casefold() for machine in self.machines}) < len(self.machines):
            yield "machines", "name", "give each machine a name of its own."
        if self.solo or not self.pay.unpaid:
            return
        if not (self.marketplace.invited or self.simulated):
            yield "pay", "hourly", 'only people whom you invite can work unpaid: use kind = "self-hosted", or pay them.'
        if self.max_answers is None:
            yield "pay", "hourly", "a budget can't end unpaid work. Set max_answers, above the first table."
        if self.job.sets_own_prices:
            yield "pay", "hourly", 'unpaid work can\'t have set prices. Use prices = "time".'

    def last_round(self, start: int = 0) -> int | None:
        """Unless the owner sets a cap, the papers' methods keep their own batch sizes and have none."""
        if self.max_rounds is None and self.job.strategy == "adaptive":
            return start + DEFAULT_ROUNDS
        return self.max_rounds

    def tariff(self) -> Tariff:
        """What HITs should cost, before anything is measured and without asking the marketplace."""
        wanted = Tariff(to_cents(self.pay.hourly), self.pay.hit_minutes * 60, self.pay.top_up_share, Fees())
        return self.marketplace.tariff(wanted)
