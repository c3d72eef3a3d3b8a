"""The `orchestrator` command."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from orchestrator.errors import OrchestratorError

# Each module defines its commands under their own names, and imports the library only inside them.
COMMANDS = {
    "prepare": ["init", "check", "preview", "plan"],
    "drive": ["rehearse", "run", "tick", "amend", "pause", "resume", "stop", "backup"],
    "inspect": ["status", "export", "predict", "audit", "workers", "report"],
    "review": ["review"],
    "aggregate": ["aggregate"],
    "market": ["market"],
}


class Commands(click.Group):
    """Loads a command when it is called for, and turns our errors into a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in COMMANDS.items():
            if cmd_name in names:
                command: click.Command = getattr(import_module(f"orchestrator.cli.{module}"), cmd_name)
                return command
        return None

    def main(self, *args: Any, **kwargs: Any) -> Any:
        """Windows gives redirected output a code page such as cp1252, in which most names can't be written."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OrchestratorError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_status)
        except MemoryError:
            pass  # leaving the handler frees what the command held
        raise click.ClickException(
            "This machine ran out of memory, and nothing is lost. Close other programs, use a larger machine, or "
            "split the job."
        )


@click.group(cls=Commands)
@click.version_option(package_name="crowd-orchestrator")
def main() -> None:
    """Run a crowdsourcing campaign on a budget: match records, label text or gather entities."""
    gc.set_threshold(200_000)  # or a large answer log is searched for cycles over and over as it is read
