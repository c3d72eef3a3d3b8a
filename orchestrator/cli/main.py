"""The `orchestrator` command."""

import gc
from importlib import import_module
from typing import Any

import click

from orchestrator.errors import OrchestratorError

# Each module defines its commands under their own names, and imports the library only inside them.
COMMANDS = {
    "prepare": ["init", "check", "preview", "plan"],
    "drive": ["rehearse", "run", "tick", "pause", "resume", "stop"],
    "inspect": ["status", "export", "audit", "workers", "report"],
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

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OrchestratorError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_status)


@click.group(cls=Commands)
@click.version_option(package_name="crowd-orchestrator")
def main() -> None:
    """Run a crowdsourcing campaign on a budget: match records, label text or gather entities."""
    gc.set_threshold(200_000)  # or a large answer log is searched for cycles over and over as it is read
