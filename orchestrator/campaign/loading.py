"""Reads a campaign file, with the kinds of job and marketplace that it names."""

import tomllib
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from orchestrator.campaign.loop.identity import under_first_name
from orchestrator.campaign.marketplaces.base import MarketplaceSettings
from orchestrator.campaign.marketplaces.registry import MARKETPLACES
from orchestrator.campaign.settings import SECTIONS, Header, Settings
from orchestrator.inputs.campaign_file import CampaignFile
from orchestrator.jobs.registry import JOBS
from orchestrator.machines.settings import MachineSettings


def load_settings(path: Path) -> Settings:
    """Read and check a campaign file. The InputError lists every problem in it."""
    file = CampaignFile(path)
    tables = ("marketplace", "machines", *SECTIONS, *JOBS)
    top = {key: value for key, value in file.tables.items() if key not in tables}
    marketplace = _marketplace(file)
    defaults = {"name": path.stem} | ({"budget": "0"} if marketplace and marketplace.kind == "solo" else {})
    header = file.section(Header, "", defaults | top, tables)
    sections = {name: file.section(model, name, file.tables.get(name, {})) for name, model in SECTIONS.items()}
    jobs = {
        name: file.section(JOBS[name].load("settings"), name, file.tables[name]) for name in JOBS if name in file.tables
    }
    machines = file.sections(MachineSettings, "machines")
    if len(jobs) != 1:
        file.complain("", "", f"a campaign needs exactly one of {', '.join(f'[{name}]' for name in JOBS)}.")
    file.finish()
    ((job_kind, job),) = jobs.items()
    values = {**dict(header or ()), **sections, "job_kind": job_kind, "job": job, "marketplace": marketplace}
    settings = Settings.model_construct(None, path=path.resolve(), machines=machines, **values)
    for conflict in (*settings.conflicts(), *marketplace.conflicts(settings)) if marketplace else ():
        file.complain(*conflict)
    file.finish()
    if "name" in top or settings.simulated or (settings.usual_state / settings.marketplace.kind).exists():
        return settings
    return under_first_name(settings, set(map(_name_in, settings.path.parent.glob(f"*{path.suffix}"))))


def _name_in(path: Path) -> str:
    with suppress(OSError, ValueError):
        return str(tomllib.loads(path.read_text(encoding="utf-8-sig")).get("name", path.stem))
    return path.stem


def _marketplace(file: CampaignFile) -> MarketplaceSettings | None:
    """Keys that belong to another kind are passed over, so that `kind` alone turns a dry run live."""
    table = file.tables.get("marketplace", {})
    kind = str(table.get("kind", "simulated")) if isinstance(table, dict) else None
    if kind not in MARKETPLACES:
        file.complain("marketplace", "kind", f"choose one of {', '.join(MARKETPLACES)}.")
        return None
    model: type[MarketplaceSettings] = resolve_name(MARKETPLACES[kind])
    foreign = table.keys() - model.model_fields.keys()
    if foreign:
        foreign &= {key for name in MARKETPLACES.values() for key in resolve_name(name).model_fields}
    own = {key: value for key, value in table.items() if key not in foreign}
    return file.section(model, "marketplace", {**own, "kind": kind})
