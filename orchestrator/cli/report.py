"""report."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from orchestrator.cli.options import takes_campaign

if TYPE_CHECKING:
    from orchestrator import Campaign


@click.command()
@takes_campaign
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="[default: NAME-report.html, beside FILE]")
@click.option("--worker-ids", is_flag=True, help="Show workers' real ids instead of pseudonyms.")
def report(campaign: Campaign, out: Path | None, worker_ids: bool) -> None:
    """Write the result, its cost and its methods as one offline page."""
    click.echo(f"Wrote {os.path.relpath(campaign.report(out, worker_ids=worker_ids))}")
