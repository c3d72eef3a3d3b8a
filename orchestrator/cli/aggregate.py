"""`orchestrator aggregate`."""

from pathlib import Path
from typing import Any

import click

from orchestrator.cli.options import FILE

RECORD = ".aggregate.written"  # beside its output, since it has no state


@click.command()
@click.argument("answers", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=FILE, help="The CSV to write.")
@click.option(
    "--method",
    type=click.Choice(["weighted", "majority"], case_sensitive=False),
    default="weighted",
    show_default=True,
    help="Weigh each worker by their record, or count all alike.",
)
@click.option("--task", metavar="COLUMN", help="The column that names the task, if not `task` or `HITId`.")
@click.option("--worker", metavar="COLUMN", help="The column that names the worker, if not `worker` or `WorkerId`.")
@click.option("--label", "labels", metavar="COLUMN", multiple=True, help="The answer's column. May be repeated.")
@click.option(
    "--wide",
    type=click.Choice(["coders", "items"], case_sensitive=False),
    help="Read a sheet with a column for each coder, or for each item. Its first column names the rows.",
)
@click.option("--without", metavar="WORKER", multiple=True, help="A worker to leave out. May be repeated.")
@click.option("--encoding", default="utf-8", show_default=True, help="The encoding of ANSWERS, such as cp1252.")
def aggregate(answers: Path, out: Path, **options: Any) -> None:
    """Vote on any file of task, worker and label, or on MTurk's batch results."""
    from orchestrator.jobs.aggregate import aggregate as vote
    from orchestrator.reports.exports import as_csv
    from orchestrator.reports.writer import Writer

    result = vote(answers, **options)
    record, content = out.resolve().with_name(RECORD), as_csv(result.labels)
    earlier = (
        not record.exists() and out.is_file() and out.read_bytes().partition(b"\n")[0] == content.partition(b"\n")[0]
    )
    Writer(record, "`aggregate`", [answers]).write({out: content}, earlier=lambda _: earlier)
    click.echo(f"{result.summary} Wrote {out}.", err=True)
