"""What would be sent where, and at what cost. Nothing is, until `--live` has been given for that address and model."""

from collections.abc import Callable, Sequence
from statistics import fmean

from orchestrator.campaign.desk import Desk
from orchestrator.errors import InputError, OrchestratorError
from orchestrator.machines.settings import MachineSettings
from orchestrator.money import PICOS_PER_CENT, Cents, to_cents
from orchestrator.questions import Question
from orchestrator.wording import counted

PRICED = 50  # prompts from which a call's usual cost is taken


def token_cap(desk: Desk) -> Cents:
    """Whatever the engine wants, half of the budget is kept for the people who are hired."""
    return to_cents(desk.settings.budget) // (1 if desk.settings.solo else 2)


def usual_price(desk: Desk, machine: MachineSettings, questions: Sequence[Question]) -> float:
    """Of one call, in cents."""
    prompts = [desk.prompts.render(desk.job.card(each)) for each in questions[:: len(questions) // PRICED + 1]]
    return fmean(machine.cost(*prompt.usual_tokens) for prompt in prompts) / PICOS_PER_CENT


def worth_asking(desk: Desk, machine: MachineSettings) -> tuple[Sequence[Question], float]:
    """The engine's choice, and what one call usually costs in cents. With nobody to hire, only the budget limits it."""
    job, log, totals = desk.job, desk.log(), desk.books.ledger.totals()
    left = to_cents(desk.settings.budget) - totals.spent - totals.reserved
    untried = not desk.books.calls.counts(machine.name)[0]  # then one call shows a wrong key before anybody is hired
    if not (questions := job.for_machine(log, machine.name, 0, left) or (untried and job.most_useful(log, 1))):
        return [], 0
    price = usual_price(desk, machine, questions)
    if price and not desk.settings.budget:
        raise InputError(f'{machine.name} charges for tokens, so set a budget above the first table: budget = "1.00".')
    everything = not price or (desk.settings.solo and desk.settings.job_kind == "label")
    chosen = questions if everything else job.for_machine(log, machine.name, price, left)
    return chosen or questions[:untried], price


def key_of(desk: Desk, machine: MachineSettings) -> str | None:
    if not machine.key_env:
        return None
    key = desk.credentials.require(machine.key_env, f"It is the key for {machine.url}.").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{machine.key_env} holds characters that no key has. Copy the key again.")
    return key


def describe(desk: Desk, machine: MachineSettings) -> str:
    """It raises whatever can be found wrong without sending anything."""
    questions, price = worth_asking(desk, machine)
    money = desk.settings.money
    about, cap = money(max(1, round(price * len(questions)))), money(token_cap(desk))
    cost = f"about {about} and at most {cap}" if price else "nothing"
    if not desk.settings.marketplace.real_workers:
        return f"simulated, so nothing is sent: {counted(len(questions), 'question')} to begin with, for {cost}"
    key_of(desk, machine)
    return (
        f"sends {machine.model} at {machine.url} the instructions, any codebook and all that a worker would see of "
        f"{counted(len(questions), 'question')}{'' if desk.settings.solo else ' to begin with'}, for {cost}"
    )


def allowed(desk: Desk, machine: MachineSettings) -> bool:
    agreed = desk.books.store.get(f"live {machine.name}")
    return agreed == [machine.url, machine.model] or not desk.settings.marketplace.real_workers


def go_live(desk: Desk, live: bool, announce: Callable[[str], None]) -> None:
    """Once workers have been hired, a model that lacks consent is only passed over, since they must be paid."""
    books = desk.books
    waiting = [machine for machine in desk.settings.models if not allowed(desk, machine)]
    if not waiting or (books.round and not live):
        return
    try:
        _agree(desk, waiting, live, announce)
    except OrchestratorError as error:
        if not books.round:
            raise
        announce(f"{error} Until then the campaign goes on without the new machine.")


def _agree(desk: Desk, waiting: Sequence[MachineSettings], live: bool, announce: Callable[[str], None]) -> None:
    books = desk.books
    for machine in waiting:
        _, model = books.store.get(f"live {machine.name}", (None, machine.model))
        if model != machine.model and books.calls.counts(machine.name)[1]:
            raise InputError(f"The labels of {machine.name} are from {model}. Give {machine.model} another `name`.")
    facts = "\n".join(f"Machine {machine.name}: {describe(desk, machine)}." for machine in waiting)
    if not live:
        hires = "" if desk.settings.solo else f" It also pays real people, within a budget of {desk.settings.budget}."
        raise OrchestratorError(f"{facts}\nNothing has been sent. Add --live once to start.{hires}")
    announce(facts)
    books.store.set(**{f"live {machine.name}": [machine.url, machine.model] for machine in waiting})
