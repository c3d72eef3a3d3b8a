"""`orchestrator review`."""

from __future__ import annotations

import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING

import click

from orchestrator.cli.options import FILE, takes_campaign
from orchestrator.system import as_typed
from orchestrator.wording import counted

if TYPE_CHECKING:
    from orchestrator import Campaign


@click.command()
@takes_campaign
@click.option("--out", type=FILE, help="Write a sheet to fill in, instead of opening the page.")
@click.option(
    "--count", type=click.IntRange(1), help="How many more items to draw. [default: those still to do, or else 100]"
)
@click.option("--doubtful", is_flag=True, help="Take the most useful items, instead of the checking sample.")
@click.option("--from", "filled", type=FILE, help="Take a filled sheet in.")
@click.option("--encoding", help="The encoding of the filled sheet, such as cp1252. [default: the campaign's]")
def review(
    campaign: Campaign, out: Path | None, count: int | None, doubtful: bool, filled: Path | None, encoding: str | None
) -> None:
    """Label some items yourself, to check the figures and improve the result."""
    if count and not out:
        raise click.UsageError("--count is the length of a sheet, so give --out too.")
    settings = campaign.settings
    with campaign.review() as session:
        if filled:
            click.echo(f"Took in {counted(session.read_sheet(filled, encoding), 'new or changed label')}.")
        if out:
            rows = session.write_sheet(out, count, doubtful=doubtful)
            command = f"{campaign.status().review_command} --from {as_typed(out)}"
            items = counted(rows, "item")
            click.echo(f"Wrote {items} to {out}. Fill in `label` from the top down, and run `{command}`.")
            return
        if not filled:
            from orchestrator.review.page import serve

            first = "doubtful" if doubtful else "mixed" if settings.solo else "sample"
            with suppress(KeyboardInterrupt):
                serve(session, settings.name, settings.instructions, first, _open, Event())
    click.echo(campaign.status())


def _open(address: str) -> None:
    click.echo(f"Review at {address}\nEach label is saved at once. Press Ctrl-C here when you are done.")
    if sys.stdout.isatty():
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
