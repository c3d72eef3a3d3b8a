"""The reference is up to date and complete, and every link leads somewhere."""

import re
import runpy
from pkgutil import resolve_name

import pytest

import orchestrator
from orchestrator.campaign.marketplaces.registry import MARKETPLACES
from orchestrator.campaign.settings import SECTIONS, Header
from orchestrator.jobs.registry import JOBS
from orchestrator.machines.settings import MachineSettings
from tests.docs.pages import FENCE, PAGES, ROOT

GENERATOR = runpy.run_path(str(ROOT / "docs/generate.py"))


def anchors(path):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", path.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    for file, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", FENCE.sub("", PAGES[page])):
        yield ((ROOT / page).parent / file if file else ROOT / page).resolve(), anchor


def resolves(path, anchor):
    return path.exists() and (not anchor or anchor in anchors(path))


@pytest.mark.parametrize("page", GENERATOR["PAGES"], ids=lambda page: page.name)
def test_the_generated_pages_are_up_to_date(page):
    text = page.read_text(encoding="utf-8")
    assert GENERATOR["BLOCK"].search(text)
    assert text == GENERATOR["regenerate"](text), "Run `python docs/generate.py`."


def test_every_option_has_help():
    options = [(name, each) for name, command in GENERATOR["command_tree"]() for each in command.params]
    assert [(name, each.name) for name, each in options if each.param_type_name == "option" and not each.help] == []


def test_every_table_of_settings_is_in_the_reference():
    blocks = GENERATOR["BLOCK"].findall(PAGES["docs/reference/settings.md"])
    shown = [resolve_name(source) for _, source, _ in blocks]
    jobs = [JOBS[name].load("settings") for name in ("match", "label", "gather")]
    for table in [Header, MachineSettings, *SECTIONS.values(), *jobs, *map(resolve_name, MARKETPLACES.values())]:
        covered = {key for model in shown if issubclass(table, model) for key in model.model_fields}
        assert table.model_fields.keys() - covered <= {"kind"}, table


def test_the_python_api_is_in_the_reference():
    methods = [name for name in vars(orchestrator.Campaign) if not name.startswith("_")]
    names = [*orchestrator.__all__, *methods]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", PAGES["docs/reference/python.md"])] == []


def test_every_link_and_anchor_resolves():
    assert [(page, *link) for page in PAGES for link in links(page) if not resolves(*link)] == []


def test_the_index_leads_to_every_page():
    listed = {path for path, _ in links("docs/README.md")} | {ROOT / "docs/README.md"}
    assert [page for page in PAGES if page.startswith("docs/") and ROOT / page not in listed] == []


def test_the_pages_that_the_source_names_exist():
    files = [*ROOT.glob("orchestrator/**/*.py"), *ROOT.glob("config/*.toml")]
    named = {page for file in files for page in re.findall(r"docs/[\w/-]+\.md", file.read_text(encoding="utf-8"))}
    assert named
    assert named <= PAGES.keys()
