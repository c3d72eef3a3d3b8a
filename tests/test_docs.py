"""The docs' commands and code run as they are written, and nothing that a user can type is missing from them."""

import re
import shlex
import shutil
from pathlib import Path
from pkgutil import resolve_name

import click
import pytest
from click.testing import CliRunner

import orchestrator
from orchestrator.campaign.marketplaces.registry import MARKETPLACES
from orchestrator.campaign.preparation import plan
from orchestrator.campaign.settings import SECTIONS, Header
from orchestrator.cli.main import main
from orchestrator.hits.cards import PairCard
from orchestrator.hits.pages import Pages
from orchestrator.jobs.registry import JOBS

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
MANUAL = "\n".join(PAGES.values())
NEEDS_PEOPLE = {"market", "--live"}


def blocks(page, language):
    return re.findall(rf"(?ms)^```(?:{language})\n(.*?)^```", PAGES[page])


def commands(page):
    """The arguments of each `orchestrator` command in a page's shell blocks. .ci/install-check runs pip's."""
    script = "\n".join(blocks(page, "sh|bash|shell")).replace("\\\n", " ")
    for command in re.split(r"\n|&&", script):
        program, *arguments = shlex.split(command, comments=True) or [""]
        if Path(program).name == "orchestrator" and not NEEDS_PEOPLE.intersection(arguments):
            yield arguments


def command_tree(group=main, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from command_tree(command, (*path, name))


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "config", tmp_path / "config", ignore=shutil.ignore_patterns("*.campaign"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plan, "MOST_REHEARSALS", 1)
    return tmp_path


@pytest.mark.parametrize("page", ["README.md", "docs/guides/quickstart.md"])
def test_the_shell_commands_run(checkout, page):
    script = list(commands(page))
    assert script
    for arguments in script:
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, f"orchestrator {shlex.join(arguments)}\n{result.output}"


API, FRAMES, ENGINE = blocks("docs/reference/python.md", "python")


def test_the_example_of_frames_runs(checkout):
    exec(FRAMES, names := {})
    assert set(names["linked"]["left_id"].astype(str)) == set(names["shops"][0].iloc[:, 0])
    assert list(names["labels"]["task"]) == [1, 2]


@pytest.mark.parametrize("code", [API, ENGINE], ids=["api", "engine"])
def test_the_python_guide_runs(checkout, monkeypatch, code):
    monkeypatch.setitem(JOBS, "lead", JOBS["match"])  # so that the guide's own job is removed afterwards
    names = {"__name__": "guide"}
    exec(code, names)
    campaign = names["campaign"]
    assert campaign.status().state == "finished"
    assert campaign.check().ok
    assert campaign.preview()
    assert campaign.plan().rows
    assert campaign.report().exists()


def test_the_example_templates_render(tmp_path):
    overrides = {name: tmp_path / f"{name}.html" for name in ("base", "tuple")}
    for path, source in zip(overrides.values(), blocks("docs/reference/templates.md", "jinja"), strict=True):
        path.write_text(source, encoding="utf-8")
    page = Pages("Title", "", overrides).html([("q", PairCard("Same?", [("name", "a", "b")]))])
    assert "Price survey" in page
    assert "Different" in page


def test_every_command_has_help_and_is_in_the_docs():
    tree = dict(command_tree())
    assert [path for path, command in tree.items() if not command.help] == []
    assert [path for path in tree if not re.search(rf"(`|orchestrator ){' '.join(path)}\b", MANUAL)] == []


def test_every_campaign_key_is_in_the_docs():
    jobs = [JOBS[name].load("settings") for name in ("match", "label", "gather")]
    tables = [Header, *SECTIONS.values(), *jobs, *map(resolve_name, MARKETPLACES.values())]
    keys = {key for table in tables for key in table.model_fields}
    assert {key for key in keys if not re.search(rf"[`.]{key}`|\b{key} = ", MANUAL)} == set()


def test_the_python_api_is_in_its_guide():
    methods = [name for name in vars(orchestrator.Campaign) if not name.startswith("_")]
    names = [*orchestrator.__all__, *methods]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", PAGES["docs/reference/python.md"])] == []


def test_links_lead_somewhere():
    links = [(page, link) for page, text in PAGES.items() for link in re.findall(r"\]\(([^):#]+)[)#]", text)]
    assert [(page, link) for page, link in links if not ((ROOT / page).parent / link).exists()] == []
