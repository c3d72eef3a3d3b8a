"""status, export, predict, audit, workers and report."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from orchestrator.cli.options import FILE, FOLDER, takes_campaign
from orchestrator.errors import OrchestratorError
from orchestrator.money import Money, to_decimal
from orchestrator.system import relative
from orchestrator.wording import counted

if TYPE_CHECKING:
    from orchestrator import Campaign
    from orchestrator.campaign.workers.roster import Standing, Worker

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command()
@takes_campaign
@json_option
def status(campaign: Campaign, as_json: bool) -> None:
    """Show the result so far, the money, and what needs attention."""
    now = campaign.status()
    click.echo(json.dumps(now.to_json(), indent=2) if as_json else now)


@click.command()
@takes_campaign
@click.option("--out", required=True, type=FOLDER, help="The folder to write.")
def export(campaign: Campaign, out: Path) -> None:
    """Write the result, the answers and the ledger as CSV, at any moment."""
    for path in campaign.export(out):
        click.echo(path)


@click.command()
@takes_campaign
@click.argument("items", type=FILE)
@click.option("--out", required=True, type=FILE, help="The CSV file to write.")
@click.option("--embeddings", type=FILE, help="The rows' vectors, if the campaign has a .npy file of its own.")
def predict(campaign: Campaign, items: Path, out: Path, embeddings: Path | None) -> None:
    """Label new rows with the campaign's model, for nothing."""
    click.echo(f"Wrote {relative(campaign.predict(items, out, embeddings=embeddings))}")


@click.command()
@takes_campaign
def audit(campaign: Campaign) -> None:
    """Compare the ledger with the marketplace, to the cent."""
    if differences := campaign.audit():
        click.echo("\n".join(differences))
        raise OrchestratorError(
            f"The audit found {counted(len(differences), 'difference')}. Work since the last tick can show up as one, "
            "so tick and audit again before looking further."
        )
    now = campaign.status()
    click.echo(
        f"The ledger agrees with the marketplace: {now.money(now.spent)} spent, {now.money(now.reserved)} reserved."
    )


@click.command()
@takes_campaign
@click.option("--block", multiple=True, metavar="WORKER", help="Give this worker no more HITs.")
@click.option("--leave-out", multiple=True, metavar="WORKER", help="Block them, and recompute without their answers.")
@click.option("--trust", multiple=True, metavar="WORKER", help="Undo either, and overrule any flag.")
@json_option
def workers(
    campaign: Campaign,
    block: tuple[str, ...],
    leave_out: tuple[str, ...],
    trust: tuple[str, ...],
    as_json: bool,
) -> None:
    """List each worker's accuracy, speed, pay and flags."""
    changes: dict[Standing, tuple[str, ...]] = {"blocked": block, "left out": leave_out, "trusted": trust}
    for standing, names in changes.items():
        if names:
            campaign.set_standing(names, standing)
    everyone = campaign.workers()
    if as_json:
        click.echo(json.dumps([vars(worker) for worker in everyone], indent=2, default=_decimal))
    else:
        _print_workers(everyone)


@click.command()
@takes_campaign
@click.option("--out", type=FILE, help="The page to write. [default: NAME-report.html, beside FILE]")
@click.option("--worker-ids", is_flag=True, help="Show workers' real ids instead of pseudonyms.")
def report(campaign: Campaign, out: Path | None, worker_ids: bool) -> None:
    """Write the result, its cost and its methods as one offline page."""
    click.echo(f"Wrote {relative(campaign.report(out, worker_ids=worker_ids))}")


def _decimal(money: Money) -> str:
    return str(to_decimal(money.cents))


def _print_workers(everyone: list[Worker]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    numbers = (Column(name, justify="right") for name in ("Answers", "Accuracy", "s/answer", "Paid", "Hourly"))
    table = Table(Column("Worker", no_wrap=True), *numbers, "Standing", box=None)
    for worker in everyone:
        accuracy = "" if worker.accuracy is None else f"{worker.accuracy:.0%}"
        speed = "" if worker.seconds_per_answer is None else f"{worker.seconds_per_answer:.1f}"
        pay = (str(worker.paid), str(worker.hourly or ""))
        table.add_row(worker.worker, f"{worker.answers:,}", accuracy, speed, *pay, worker.standing)
    Console(markup=False, emoji=False, width=120).print(table)
    for worker in everyone:
        for flag, reason in worker.flags.items():
            click.echo(f"{worker.worker} is flagged as {flag}: {reason}")
