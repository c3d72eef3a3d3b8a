"""rehearse, run, tick, amend, pause, resume, stop and backup."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from orchestrator.cli.options import FOLDER, takes_campaign
from orchestrator.errors import Busy, OrchestratorError, TryAgain
from orchestrator.system import relative
from orchestrator.wording import counted

if TYPE_CHECKING:
    from orchestrator import Campaign, Status

LOST_MARKET = (
    "If the market's database is lost for good, run `market serve` on an empty folder at the same address, give the "
    "campaign its keys, and `stop` again."
)

live_option = click.option("--live", is_flag=True, help="Start a campaign that costs real money. Needed once.")


@click.command()
@takes_campaign
@click.option(
    "--drop-out",
    type=click.FloatRange(0, 0.9),
    default=0.1,
    show_default=True,
    help="The share of participants who leave their HIT undone.",
)
@click.option(
    "--test-study",
    metavar="EMAIL",
    help="Instead, take one HIT yourself through the live Prolific, as a test participant with this new address.",
)
def rehearse(campaign: Campaign, drop_out: float, test_study: str | None) -> None:
    """Run a campaign on a stand-in for Prolific, which has no sandbox. It is free, and needs no account."""
    if test_study:
        campaign.test_study(test_study, say=_say)
        click.echo("The test study went through: arrival, consent, answers and completion. Nothing was spent.")
        return
    with _progress() as progress:
        result = campaign.rehearse(drop_out=drop_out, progress=progress)
    click.echo(result.status)
    statuses = ", ".join(f"{count:,} {status.lower()}" for status, count in result.submissions.items())
    rows = {
        "Prolific": f"{statuses or 'no submissions'}; {result.no_work:,} found no work",
        "Paid time": f"{result.time_on_questions:.0%} went on real questions",
        "Audit": "\n".join(result.differences) or "the ledger and the stand-in agree to the cent",
        "Files": f"{relative(result.files[0].parent)}{os.sep}",
    }
    for name, text in rows.items():
        click.echo(f"  {name:<11}{text}")
    if result.differences or result.status.state != "finished":
        raise OrchestratorError("The rehearsal did not end well, and a live campaign might not either.")


@click.command()
@takes_campaign
@live_option
@click.option("--restart", is_flag=True, help="Throw away an earlier dry run first.")
def run(campaign: Campaign, live: bool, restart: bool) -> None:
    """Run a campaign to its end, or resume it."""
    if restart:
        campaign.restart()
    with _saying_what_is_live(campaign), _progress() as progress:
        status = campaign.run(live=live, say=_say, progress=progress)
    results, files = campaign.folder / "results", ""
    try:
        files = f"{relative(results)}{os.sep}: {', '.join(path.name for path in campaign.export(results))}"
    finally:
        click.echo(status.text(files))
    if status.state != "finished":
        raise OrchestratorError("The campaign is paused. `orchestrator resume` lets it go on.")


@click.command()
@takes_campaign
@live_option
def tick(campaign: Campaign, live: bool) -> None:
    """Collect, pay and publish, once: for cron.

    It prints only when someone should look. The exit status is 0 if all is well or another tick is
    running, 75 for a passing fault, and 1 if a person is needed.
    """
    from orchestrator.campaign.loop.reconciling import LOSS

    with _saying_what_is_live(campaign), suppress(Busy):
        before = campaign.status()
        now = campaign.tick(live=live, say=_say)
        paused_itself = before.state != "paused" and now.state == "paused" and now.attention
        if paused_itself or any(line.startswith(LOSS) for line in set(now.attention) - set(before.attention)):
            sys.exit(OrchestratorError.exit_status)


@click.command()
@takes_campaign
@click.option(
    "--earlier-answers",
    type=click.Choice(["keep", "discard"]),
    help="Whether the answers and your labels so far still stand, now that the question or its classes have changed.",
)
def amend(campaign: Campaign, earlier_answers: Literal["keep", "discard"] | None) -> None:
    """Accept a new wording, a new class or a wholly different file. Other changes need only `run` or `tick`."""
    click.echo(campaign.amend(earlier_answers))


@click.command()
@takes_campaign
def pause(campaign: Campaign) -> None:
    """Publish nothing more for now. Open HITs are still collected and paid."""
    click.echo(campaign.pause())


@click.command()
@takes_campaign
def resume(campaign: Campaign) -> None:
    """Let a paused or stopped campaign go on at its next tick."""
    click.echo(campaign.resume())


@click.command()
@takes_campaign
def stop(campaign: Campaign) -> None:
    """Withdraw the open HITs, pay everyone and end the campaign."""
    try:
        status = campaign.stop()
    except OrchestratorError:
        if campaign.settings.marketplace.on_payroll and campaign.status().state == "stopping":
            click.echo(LOST_MARKET, err=True)
        raise
    click.echo(status)
    if status.state == "stopping":
        raise TryAgain(f"Not over yet: {_still_live(status)} Run `stop` or `tick` again later.")
    if status.owed:
        raise OrchestratorError(f"{status.money(status.owed)} is still owed. Raise the budget and tick to pay it.")


@click.command()
@takes_campaign
@click.option("--out", required=True, type=FOLDER, help="A new folder.")
def backup(campaign: Campaign, out: Path) -> None:
    """Copy the campaign's state safely, even while it runs."""
    campaign.backup(out)
    click.echo(f"Wrote {out}. To restore it, move {campaign.folder.parent} away and put this folder in its place.")


def _say(message: str) -> None:
    print(message, flush=True)  # through sys.stdout, which the progress bar keeps clear of itself


def _still_live(status: Status) -> str:
    hits = counted(status.open_hits, "HIT is", "HITs are")
    return f"{hits} still live, with {status.money(status.reserved)} reserved."


@contextmanager
def _saying_what_is_live(campaign: Campaign) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM ends the command in good order. A second kills it, which is safe too."""
    received = signal.SIGINT

    def interrupt(number: int, _: object) -> None:
        nonlocal received
        received = signal.Signals(number)
        for each in handlers:
            signal.signal(each, signal.SIG_DFL)
        raise KeyboardInterrupt

    handlers = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except KeyboardInterrupt:
        advice = "`run` or `tick` carries on and pays their workers; `stop` withdraws them."
        click.echo(f"Interrupted, and nothing is lost. {_still_live(campaign.status())} {advice}", err=True)
        sys.exit(128 + received)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def _progress() -> Iterator[Callable[[Status], None]]:
    """A bar on a terminal. Elsewhere, a line whenever the campaign has moved on by a twentieth."""
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    text = TextColumn("{task.description}", markup=False)
    with Progress(SpinnerColumn(), BarColumn(20), text, transient=True, disable=not sys.stdout.isatty()) as bar:
        task, printed = bar.add_task("Preparing", total=None), -1

        def show(status: Status) -> None:
            nonlocal printed
            cost = f"{status.money(status.spent)} of {status.money(status.budget)}"
            line = f"Round {status.rounds}: {counted(status.answers, 'answer')}, {cost}. {status.result}"
            bar.update(task, description=line, completed=float(status.spent), total=float(status.budget))
            if bar.disable and (step := int(20 * status.spent / (status.budget or 1))) > printed:
                _say(line)
                printed = step

        yield show
