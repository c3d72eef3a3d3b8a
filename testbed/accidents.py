"""What owners do by accident to a campaign's state, a market's database and a payroll."""

import secrets
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

from click.testing import CliRunner

from orchestrator import Campaign
from orchestrator.cli.main import main
from orchestrator.market.office import Office


def _new_folder(world):
    return Path(mkdtemp(dir=world.folder)) / "copy"


def back_up_state(world):
    world.campaign.backup(backup := _new_folder(world))
    return backup


def delete_state(world):
    shutil.rmtree(world.campaign.folder.parent)


def restore_state(world, backup):
    delete_state(world)
    shutil.copytree(backup, world.campaign.folder.parent)


def copy_campaign(world):
    """As `cp -a` would, or a copy to another machine."""
    folder, state = _new_folder(world), world.campaign.folder.parent
    shutil.copytree(state, folder / state.name)
    for name in (world.path.name, "keys.env", "numbers.csv"):
        shutil.copy2(world.folder / name, folder)
    return Campaign(folder / world.path.name)


def rename_file(world, stem="renamed"):
    world.path = world.path.rename(world.path.with_stem(stem))
    world.amend()


def back_up_market(world):
    with Office(world.folder / "market") as office:
        office.backup(backup := _new_folder(world))
    return backup


def restore_market(world, backup):
    """The server keeps its address, and time does not go back."""
    store, now = world.market.core.store, world.market.now()
    with (
        closing(sqlite3.connect(backup / "market.db")) as old,
        closing(sqlite3.connect(world.folder / "market" / "market.db")) as live,
    ):
        old.backup(live)
    store.nonce = (secrets.token_hex(8),)
    world.market.advance(now - world.market.now())


def market_command(world, *arguments):
    return CliRunner().invoke(main, ["market", *map(str, arguments), "--state", str(world.folder / "market")])


def payroll(world):
    """What it comes to, in cents."""
    with world.market.core.transaction():
        return sum(debt.amount for debt in world.market.core.accounts.payroll())
