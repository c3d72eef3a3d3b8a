"""Stores what this release writes, for later ones to open: `python -m tests.releases.make`.

Each job runs on each marketplace, on generated data, and is left in its second round with HITs open and work unpaid.
"""

import json
import shutil
import tarfile
import tomllib
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import httpx
from botocore.httpsession import URLLib3Session

from orchestrator import Campaign
from tests.releases.stage import JOBS, KINDS, TOKEN, Participants, Stage, Workforce

ROOT = Path(__file__).parents[2]
LEFT_OUT = ("cache", ".log", ".lock", ".written")
DATA = {"match": "products", "label": "acquisitions", "gather": "food_banks"}
TABLES = {
    "match": 'match = { left = "shop_a.csv", right = "shop_b.csv", id = "id" }',
    "label": 'label = { items = "sentences.csv", question = "Did {{ subject }} buy {{ object }}?" }',
    "gather": 'gather = { entity = "food bank", fields = ["address", "url"], known = "have.csv" }',
}


class Cut(BaseException):
    """The process ends, with no chance to record what it has just done."""


@contextmanager
def cut_after(*calls):
    """Ends a tick as soon as the market or Prolific has served a call with one of these in its name."""

    def cutting(original):
        def send(client, request, **keywords):
            reply = original(client, request, **keywords)
            if any(each in f"{request.url} {request.headers.get('X-Amz-Target')}" for each in calls):
                raise Cut
            return reply

        return send

    with (
        patch.object(URLLib3Session, "send", cutting(URLLib3Session.send)),
        patch.object(httpx.Client, "send", cutting(httpx.Client.send)),
        suppress(Cut),
    ):
        yield
        raise AssertionError(f"The tick made no call of {calls}.")


def write_campaign(folder, job, kind, addresses):
    for source in (ROOT / "config/data" / DATA[job]).iterdir():
        shutil.copy(source, folder)
    budget, minutes = ("20.00", 8) if job == "gather" else ("3.00", 1)
    marketplace = ", ".join(f'{key} = "{value}"' for key, value in {"kind": kind, **addresses}.items())
    (folder / "c.toml").write_text(
        f'budget = "{budget}"\nmax_rounds = 3\nenv_file = "keys.env"\n{TABLES[job]}\n'
        f"marketplace = {{ {marketplace} }}\n"
        f'pay.hit_minutes = {minutes}\nsimulation.truth = "truth.csv"\nworkers.max_share = 1\n'
    )
    return Campaign(folder / "c.toml")


def work_a_little(stage, campaign):
    """Two people hand in their work."""
    people = iter(range(2))

    def limited(original):
        return lambda *arguments: next(people, None) is not None and original(*arguments)

    with (
        patch.object(Workforce, "_attempt", limited(Workforce._attempt)),
        patch.object(Participants, "_join", limited(Participants._join)),
    ):
        stage.work(campaign)


def play(campaign, job, stage):
    """Matching is cut off as it buys, labelling as it pays, and gathering stops between ticks."""
    campaign.tick(live=True)
    for _ in range(3):  # the places of those who walk away come free, and are taken
        stage.work(campaign)
        stage.market.advance(3600)
    if job == "match":
        with cut_after("CreateHITWithHITType"):
            campaign.tick(live=True)
    else:
        campaign.tick(live=True)
    work_a_little(stage, campaign)
    if job == "label":
        with cut_after("ApproveAssignment", "bulk-approve"):
            campaign.tick(live=True)


def make(folder, job, kind):
    folder.mkdir()
    (keys := folder / "keys.env").touch(0o600)
    if kind == "simulated":  # it serves its own market
        campaign, then = write_campaign(folder, job, kind, {}), {"addresses": {}}
        campaign.tick()
        campaign.tick()
        with Stage(folder, kind) as stage:
            work_a_little(stage, campaign)
    else:
        with Stage(folder, kind) as stage:
            keys.write_text(
                f"ORCHESTRATOR_MARKET_KEY_ID={stage.market.key_id}\n"
                f"ORCHESTRATOR_MARKET_SECRET={stage.market.secret}\nPROLIFIC_API_TOKEN={TOKEN}\n"
            )
            for name in ("Ann", "Bob", "Cy"):
                stage.market.invite(name)
            campaign = write_campaign(folder, job, kind, stage.addresses)
            play(campaign, job, stage)
            then = {"addresses": stage.addresses}
            (folder / "prolific.json").write_text(json.dumps(stage.prolific_state()))
    if kind == "self-hosted":
        with campaign.review() as review:
            then["labels"] = review.label({item.ids: item.labels[0] for item in review.draw(5)[:3]})
    campaign.export(folder / "exported")
    then["status"] = campaign.status().to_json() | {"folder": None}
    (folder / "then.json").write_text(json.dumps(then))


def main():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    with TemporaryDirectory() as scratch:
        for job, kind in product(JOBS, KINDS):
            make(Path(scratch, f"{job}-{kind}"), job, kind)
        with tarfile.open(Path(__file__).with_name(f"{version}.tar.xz"), "w:xz") as archive:
            for folder in sorted(Path(scratch).iterdir()):
                archive.add(folder, folder.name, filter=lambda file: None if file.name.endswith(LEFT_OUT) else file)


if __name__ == "__main__":
    main()
