"""market: serve a marketplace of one's own, and look after it."""

from __future__ import annotations

import json
import re
import sys
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from orchestrator.cli.options import FILE, FOLDER
from orchestrator.errors import InputError
from orchestrator.system import as_typed
from orchestrator.wording import counted

if TYPE_CHECKING:
    from orchestrator.market.admission import Admission
    from orchestrator.market.office import Office
    from orchestrator.sheets import Sheet

DEFAULT_PORT = 8150
LINKS_FILE = "links.csv"
ANYONE = "Anyone"  # stands for the open link in a list of links

state_option = click.option("--state", type=FOLDER, default="market", show_default=True, help="The market's folder.")
out_option = click.option("--out", type=FILE, help="Write a private CSV file instead of printing.")


def _office(state: Path, *, create: bool = False) -> Office:
    from orchestrator.market.office import Office

    return Office(state, create=create)


@click.group()
def market() -> None:
    """Serve a marketplace of your own, for people whom you invite."""


@market.command()
@state_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 takes any.")
@click.option("--url", help="Where workers reach the market, if that is through a proxy.")
@click.option("--invite", "names", multiple=True, metavar="NAME", help="Make a personal link. Repeatable.")
@click.option("--open", "anyone", is_flag=True, help="Make a link by which anyone can join.")
@click.option("--fee-percent", type=click.FloatRange(0, 100), default=0, help="A fee to put in the accounts.")
def serve(
    state: Path, host: str, port: int, url: str | None, names: tuple[str, ...], anyone: bool, fee_percent: float
) -> None:
    """Serve the requester API and the workers' pages until interrupted."""
    from orchestrator.market import server
    from orchestrator.market.app import create_app
    from orchestrator.market.limits import Rates
    from orchestrator.market.office import Office
    from orchestrator.money import Fees

    if url and not re.fullmatch(r"https?://[^/?#\s]+/?", url):
        raise InputError(f"--url must be like https://hits.example.org, with no path, not {url!r}.")
    fees = Fees.flat(Decimal(str(fee_percent)))
    with server.listen(host, port) as listener, Office(state, create=True, fees=fees) as office:
        local = server.url_of(listener)
        office.set_address(url or local)
        office.keys()
        app = create_app(office.market, admission=_admission(office), rates=Rates())
        click.echo(f"The market is at {url or local}. To use it, a campaign file needs:\n")
        click.echo(f"  env_file = {json.dumps(str(office.keys_file.resolve()), ensure_ascii=False)}")
        click.echo(f'  [marketplace]\n  kind = "self-hosted"\n  url = "{local}"\n')
        if names or anyone:  # links are secrets, and what a service prints ends up in a log
            click.echo("Send each worker their link.")
            _show(_links(office, names, anyone, None), None if sys.stdout.isatty() else state / LINKS_FILE)
        else:
            click.echo(f"To let somebody work: orchestrator market invite --state {as_typed(state)} NAME")
        if not server.is_loopback(listener) and not (url or "").startswith("https:"):
            click.echo("Links and answers will cross the network unencrypted: use a TLS proxy.", err=True)
        with suppress(KeyboardInterrupt):
            server.serve(app, listener)


def _admission(office: Office) -> Admission | None:
    """With Prolific's token at hand, the market also admits its participants."""
    from orchestrator.inputs.credentials import Credentials

    if not (token := Credentials(office.keys_file).get("PROLIFIC_API_TOKEN")):
        return None
    from orchestrator.marketplaces.prolific.arrivals.admission import ProlificAdmission

    return ProlificAdmission(token, lambda: office.market)


@market.command()
@state_option
@click.option("--json", "as_json", is_flag=True, help="Print access_key_id and secret_access_key as JSON.")
@click.option("--renew", is_flag=True, help="Replace the keys. The old ones stop working at once.")
def keys(state: Path, as_json: bool, renew: bool) -> None:
    """Print the requester's keys."""
    with _office(state, create=True) as office:
        key_id, secret = office.keys(renew=renew)
        if as_json:
            click.echo(json.dumps({"access_key_id": key_id, "secret_access_key": secret}))
        else:
            click.echo(f"ORCHESTRATOR_MARKET_KEY_ID={key_id}\nORCHESTRATOR_MARKET_SECRET={secret}")


@market.command()
@state_option
@click.argument("names", nargs=-1)
@click.option("--open", "anyone", is_flag=True, help="Make a link by which anyone can join.")
@click.option("--locale", help="Where these people are, such as US or US-NY, for HITs that require it.")
@out_option
def invite(state: Path, names: tuple[str, ...], anyone: bool, locale: str | None, out: Path | None) -> None:
    """Print each person's link. Asking again gives the same link, unless it was revoked.

    Somebody who joined by the open link keeps their account, and gets a new link in place of their old one.
    """
    _require_somebody(names, anyone)
    with _office(state, create=True) as office:
        office.set_address(f"http://127.0.0.1:{DEFAULT_PORT}", unless_known=True)
        _show(_links(office, names, anyone, locale), out)


@market.command()
@state_option
@click.argument("names", nargs=-1)
@click.option("--open", "anyone", is_flag=True, help="Withdraw the open link, and sign out those who joined by it.")
def revoke(state: Path, names: tuple[str, ...], anyone: bool) -> None:
    """Withdraw people's links, by name or worker id. What they earned stays on the payroll."""
    _require_somebody(names, anyone)
    with _office(state) as office:
        office.revoke(names)
        if anyone:
            office.close_link()


@market.command()
@state_option
@click.argument("text_file", type=click.File(encoding="utf-8-sig"), required=False)
@click.option("--off", is_flag=True, help="Stop asking for consent.")
def consent(state: Path, text_file: TextIO | None, off: bool) -> None:
    """Have every worker agree to the text in a file before they see any HIT."""
    if off == bool(text_file):
        raise click.UsageError("Give either a text file or --off.")
    try:
        text = text_file.read().strip() if text_file else None
    except UnicodeDecodeError:
        raise InputError("The consent text must be a plain text file in UTF-8.") from None
    if text == "":
        raise InputError("The consent text is empty.")
    with _office(state, create=True) as office:
        office.set_consent(text)


@market.command()
@state_option
@out_option
def workers(state: Path, out: Path | None) -> None:
    """List the workers, with their access, their submissions, when they consented and how they did in tests."""
    with _office(state) as office:
        _show(office.roster(), out)


@market.command()
@state_option
@out_option
def payroll(state: Path, out: Path | None) -> None:
    """List who is owed what. Write it with --out, pay them, and give the file to mark-paid."""
    with _office(state) as office:
        sheet = office.payroll()
        is_payroll = bool(out and office.protect_payroll(out))
        if earlier := office.unmarked_payroll(out):
            click.echo(f"This includes what {earlier} lists. If you paid that, give it to mark-paid first.", err=True)
        _show(sheet, out, earlier=is_payroll)
        if out:
            office.note_payroll(out)


@market.command("mark-paid")
@state_option
@click.argument("payroll_file", type=FILE)
@click.option("--encoding", default="utf-8", show_default=True, help="The file's encoding.")
def mark_paid(state: Path, payroll_file: Path, encoding: str) -> None:
    """Record that you paid the lines of a payroll file. Delete any lines that you did not pay."""
    from orchestrator.money import Money

    with _office(state) as office:
        settled = office.mark_paid(payroll_file, encoding)
    total = Money(sum(debt.amount for debt in settled))
    click.echo(f"Marked {total} as paid to {counted(len(settled), 'worker')}." if settled else "Nothing new to mark.")


@market.command()
@state_option
@click.option("--out", required=True, type=FOLDER, help="A new folder.")
def backup(state: Path, out: Path) -> None:
    """Copy the market safely, even while it is served."""
    with _office(state) as office:
        office.backup(out)
    click.echo(f"Wrote {out}. To restore it, stop serving, move {state} away and put this folder in its place.")


def _require_somebody(names: tuple[str, ...], anyone: bool) -> None:
    if not names and not anyone:
        raise click.UsageError("Give at least one name, or --open.")


def _links(office: Office, names: tuple[str, ...], anyone: bool, locale: str | None) -> Sheet:
    from orchestrator.sheets import Sheet

    personal = list(office.invite(names, locale).items())
    return Sheet(("name", "link"), [*personal, (ANYONE, office.open_link())] if anyone else personal)


def _show(sheet: Sheet, out: Path | None, *, earlier: bool = False) -> None:
    """`earlier` says that `out` holds an earlier version of this list."""
    from orchestrator.reports.exports import as_csv
    from orchestrator.reports.writer import Writer

    if out:
        context = click.get_current_context()
        command, state = context.command.name, context.params["state"]
        writer = Writer(state / f"{command}.written", f"this market's `{command}`")
        writer.write({out: as_csv(sheet)}, private=True, earlier=lambda path: earlier or path == state / LINKS_FILE)
        click.echo(f"Wrote {out}")
        return
    lines = [list(map(str, line)) for line in (sheet.columns, *sheet.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())
