"""The preflight: all that can be found wrong with a campaign without spending anything."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.loop import binding
from orchestrator.campaign.loop.buying import CampaignBuyer
from orchestrator.campaign.loop.driver import open_desk
from orchestrator.campaign.marketplaces.base import connect
from orchestrator.campaign.models import consent
from orchestrator.campaign.preparation.opening import first_proposal
from orchestrator.campaign.preparation.starter import UNWRITTEN
from orchestrator.campaign.workers.screening import screening_questions
from orchestrator.errors import InputError, OrchestratorError
from orchestrator.hits.packer import Draft
from orchestrator.hits.pricing import MINIMUM_HOURLY
from orchestrator.inputs.tables import read_table
from orchestrator.money import Cents, to_cents
from orchestrator.mturk_formats import MAX_BYTES
from orchestrator.wording import counted, duration


@dataclass
class Findings:
    """Problems keep a campaign from running. Warnings deserve a look, and facts a reading."""

    facts: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        width = max(map(len, self.facts), default=0)
        lines = [f"{name[0].upper() + name[1:]:<{width}}  {fact}" for name, fact in self.facts.items()]
        return "\n".join([*lines, *(f"Warning: {warning}" for warning in self.warnings)])


class Preflight:
    """Each step goes ahead whatever the others found, as far as it can."""

    def __init__(self, desk: Desk) -> None:
        self._desk, self._settings = desk, desk.settings
        self._tariff, self._money = desk.settings.tariff(), desk.settings.money
        self._budget = to_cents(desk.settings.budget)
        self._found = Findings()

    def run(self) -> Findings:
        loaded = self._inputs()
        for machine in self._settings.models if loaded else ():
            with self._noting():
                self._found.facts[f"machine {machine.name}"] = consent.describe(self._desk, machine)
        if self._settings.solo:
            self._found.facts["marketplace"] = "none: you give the labels yourself, in `orchestrator review`"
            self._wording()
            return self._found
        with self._noting():
            pages = self._desk.pages
            pages.html([])
            if loaded:
                self._first_round()
        if not (self._settings.job.sets_own_prices or self._settings.pay.unpaid):
            self._judge_wage(self._tariff.hourly, "Raise pay.hourly.")
        with self._noting():
            self._marketplace()
        if loaded:
            self._earlier_start()
        self._wording()
        return self._found

    @contextmanager
    def _noting(self, notes: list[str] | None = None) -> Iterator[None]:
        notes = self._found.problems if notes is None else notes
        try:
            yield
        except OrchestratorError as error:
            told = error.problems if isinstance(error, InputError) else [str(error)]
            notes += [problem for problem in told if problem not in notes]

    def _inputs(self) -> bool:
        """True if the job loads. It stops at its first bad file, so then the others are read one by one."""
        desk, settings, loaded = self._desk, self._settings, False
        with self._noting():
            self._found.facts |= desk.job.describe()
            for name, opinions in desk.opinions_on_file.items():
                self._found.facts[f"machine {name}"] = f"{len(opinions):,} labels, from a file"
            loaded = True
            if personal := ", ".join(desk.job.personal_on_show()):
                self._found.warnings.append(f"Workers will see what looks like personal data, in: {personal}.")
        if not loaded:
            for _, path in (*settings.job, *(settings.simulation if settings.simulated else ())):
                if isinstance(path, Path) and not any(str(path) in told for told in self._found.problems):
                    with self._noting():
                        read_table(path, encoding=settings.job.encoding)
            return False
        with self._noting():
            screening_questions(desk)
        if settings.simulated:
            with self._noting():
                _ = desk.crowd
        return True

    def _first_round(self) -> None:
        asks = first_proposal(self._desk).asks
        drafts = CampaignBuyer(self._desk, self._tariff).pack(asks)
        wanted, bought = sum(ask.answers for ask in asks), _answers(drafts)
        if not asks:
            self._found.warnings.append("Nothing is worth asking, so a run would end at once and cost nothing.")
        elif not drafts:
            caps = "the budget or max_answers" if self._settings.max_answers is not None else "the budget"
            self._found.problems.append(
                f"{self._settings.path}: {self._money(self._budget)} does not buy even one HIT. Raise {caps}."
            )
        else:
            self._describe(drafts)
            if bought < wanted:
                self._found.warnings.append(
                    f"The budget and caps buy only {bought:,} of the first round's {wanted:,} answers."
                )

    def _describe(self, drafts: Sequence[Draft]) -> None:
        money, answers = self._money, _answers(drafts)
        cost = sum(draft.cost - draft.slots * draft.top_up_reserve for draft in drafts)
        fullest = max(drafts, key=lambda draft: draft.seconds)
        wage = round(sum(draft.reward for draft in drafts) * 3600 / sum(draft.seconds for draft in drafts))
        largest = max(len(draft.page.encode()) for draft in drafts)
        self._found.facts |= {
            "first round": f"{counted(len(drafts), 'HIT')}, {counted(answers, 'answer')}, {money(cost)} with fees",
            "a HIT": f"{counted(len(fullest.questions), 'question')}, about {duration(fullest.seconds)}, "
            f"pays {money(fullest.reward)}",
            "hourly wage": f"{money(wage)}, at the expected pace",
            "largest page": f"{largest:,} bytes of the {MAX_BYTES:,} that a HIT holds",
            "budget": f"{money(self._budget)}, or about {self._budget * answers // max(cost, 1):,} such answers",
        }
        if self._settings.pay.unpaid:
            self._found.facts["budget"] = f"unpaid work, up to {self._settings.max_answers:,} answers"
        if self._settings.job.sets_own_prices:
            self._judge_wage(wage, 'Pay by time instead, with prices = "time".')

    def _judge_wage(self, wage: Cents, advice: str) -> None:
        floor = MINIMUM_HOURLY[self._settings.currency]
        if wage < floor:
            self._found.warnings.append(
                f"{self._money(wage)} an hour is a low wage: under {self._money(floor)}. {advice}"
            )

    def _marketplace(self) -> None:
        table = self._settings.marketplace
        if self._settings.simulated:
            self._found.facts["marketplace"] = "simulated: a dry run, in which no money moves"
            return
        with connect(self._desk) as marketplace:
            needs = "; real money, so starting needs --live" if table.real_money else ""
            self._found.facts["marketplace"] = f"{table.kind}, at {marketplace.endpoint}{needs}"
            facts, warnings = marketplace.preflight()
            self._found.facts |= facts
            self._found.warnings += warnings

    def _earlier_start(self) -> None:
        """A change that a started campaign would refuse. A dry run can simply be restarted."""
        notes = self._found.warnings if self._settings.simulated else self._found.problems
        with self._noting(notes), open_desk(self._settings, self._desk.folder) as started:
            binding.check_terms(started)

    def _wording(self) -> None:
        settings = self._settings
        if any(UNWRITTEN in value for _, value in settings.job if isinstance(value, str)):
            notes = self._found.warnings if settings.simulated else self._found.problems
            notes.append(f"{settings.path}: put your own question in place of the one that `init` wrote.")
        if misfit := settings.job.misfit():
            problem, certain = misfit
            (self._found.problems if certain else self._found.warnings).append(f"{settings.path}: {problem}")
        if not (settings.instructions.strip() or settings.solo):
            self._found.warnings.append("There are no `instructions`, so workers must guess what you mean.")


def _answers(drafts: Sequence[Draft]) -> int:
    return sum(draft.slots * len(draft.questions) for draft in drafts)
