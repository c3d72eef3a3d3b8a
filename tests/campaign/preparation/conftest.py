import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from orchestrator.cli.main import main

CONFIG = Path(__file__).parents[3] / "config"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory: a copy of config/."""
    shutil.copytree(CONFIG, tmp_path, ignore=shutil.ignore_patterns("*.campaign"), dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(folder):
    def cli(*arguments, fails=False):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    return cli


@pytest.fixture
def edit(folder):
    def edit(name, old, new):
        text = (folder / name).read_text(encoding="utf-8")
        assert old in text
        (folder / name).write_text(text.replace(old, new), encoding="utf-8")

    return edit
