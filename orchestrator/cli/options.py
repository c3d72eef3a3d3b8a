"""What the commands have in common."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

import orchestrator

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def takes_campaign(command: Callable[..., None]) -> Callable[..., None]:
    """Adds FILE and --state, and hands the command the Campaign that they name."""

    @click.argument("file", type=click.Path(path_type=Path))
    @click.option(
        "--state", type=FOLDER, help="Where the campaign's state lives. [default: NAME.campaign, beside FILE]"
    )
    @wraps(command)
    def with_campaign(file: Path, state: Path | None, **options: Any) -> None:
        command(orchestrator.Campaign(file, state), **options)

    return with_campaign
