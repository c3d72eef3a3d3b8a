"""init, check, preview and plan."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import orchestrator
from orchestrator.cli.options import FILE, FOLDER, takes_campaign
from orchestrator.errors import InputError
from orchestrator.system import as_typed, relative
from orchestrator.wording import counted

if TYPE_CHECKING:
    from orchestrator import Campaign


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--out", type=click.Path(path_type=Path), default="campaign.toml", show_default=True, help="The file to write."
)
@click.option("--budget", default="20.00", show_default=True, help="The hard cap, everything included.")
@click.option("--job", type=click.Choice(["match", "label", "gather"]), help="The job. [default: judged from FILES]")
@click.option("--question", help="What to ask about each row of text: yes or no, unless you give --classes.")
@click.option("--classes", default="", help="The answers to choose from, as a,b,c. They are written to a codebook.")
@click.option("--entity", help='What to gather, such as "food bank in Ohio".')
@click.option("--encoding", default="utf-8", show_default=True, help="The encoding of FILES, such as cp1252.")
@click.option("--solo", is_flag=True, help="Hire nobody, and give the labels yourself.")
@click.option("--force", is_flag=True, help="Replace the campaign file if it exists.")
def init(files: tuple[Path, ...], **options: Any) -> None:
    """Look at your FILES and write a commented campaign that runs.

    Two files are matched with each other. One is searched for duplicates, or labelled if it has a `text`
    column or you give --question. With --entity, a list is gathered, starting from a file if you give one.
    """
    campaign = orchestrator.init(*files, say=click.echo, **options)
    file = as_typed(campaign.path)
    click.echo(f"Wrote {file}. Read it, and write its `instructions`. None of these steps costs anything:")
    steps = ("review", "report") if campaign.settings.solo else ("check", "preview", "plan", "run", "report")
    for command in steps:
        click.echo(f"  orchestrator {command} {file}")
    if campaign.settings.solo:
        click.echo(f"  orchestrator export {file} --out results")


@click.command()
@takes_campaign
def check(campaign: Campaign) -> None:
    """Check the inputs, templates, pay, budget and marketplace.

    It spends nothing, and reports all the problems together.
    """
    findings = campaign.check()
    click.echo(findings)
    if not findings.ok:
        raise InputError(
            f"{counted(len(findings.problems), 'problem')} to fix:", *(f"- {p}" for p in findings.problems)
        )
    click.echo("No problems found.")


@click.command()
@takes_campaign
@click.option("--out", type=FOLDER, help="The folder to write. [default: preview, in the state]")
def preview(campaign: Campaign, out: Path | None) -> None:
    """Write the first HITs as pages to open in a browser."""
    pages = campaign.preview(out)
    click.echo("These are what workers will see. You can try them out; nothing is sent.")
    for page in pages:
        click.echo(f"  {relative(page)}")


@click.command()
@takes_campaign
@click.option("--out", type=FILE, help="Also write it as an HTML page.")
def plan(campaign: Campaign, out: Path | None) -> None:
    """Forecast result, rounds and worker hours against budget."""
    click.echo(campaign.plan(out))
