"""Other people's machines. What only Windows or macOS can do is checked here by the calls that we make."""

import fcntl
import ntpath
import os
import select
import socket
import sqlite3
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import Mock

import botocore.loaders
import httpx
import pytest
from click.testing import CliRunner
from starlette.responses import PlainTextResponse

from orchestrator import Campaign, InputError, OrchestratorError, system
from orchestrator.campaign.storage.store import Store
from orchestrator.cli.main import main
from orchestrator.inputs.tables import read_table
from orchestrator.market import server
from orchestrator.marketplaces.mturk import client

GATHER = 'budget = "3.00"\nmax_rounds = 1\n[gather]\nentity = "bird"\n'


@pytest.fixture
def file(tmp_path):
    (tmp_path / "c.toml").write_text(GATHER)
    return tmp_path / "c.toml"


def test_a_campaign_runs_on_a_botocore_without_mturk(file, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    for each in Path(botocore.loaders.Loader.BUILTIN_DATA_PATH).iterdir():
        if each.name != "mturk":
            (tmp_path / "data" / each.name).symlink_to(each)
    monkeypatch.setattr(botocore.loaders.Loader, "BUILTIN_DATA_PATH", str(tmp_path / "data"))
    monkeypatch.setattr(client, "_session", client._session.__wrapped__)
    assert "mturk" not in client._session(None, standalone=True).get_available_services()
    assert Campaign(file).run().answers and Campaign(file).audit() == []


def test_an_old_sqlite_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(OrchestratorError, match=r"3\.35 or newer"):
        Store(None)


def test_a_path_on_another_drive_stays_absolute(monkeypatch):
    path = Mock(absolute=lambda: "D:\\data", __fspath__=lambda _: "D:\\data")
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", ntpath.relpath)
        assert system.relative(path, "C:\\study") == "D:\\data"


def test_redirected_output_is_utf_8_whatever_the_code_page(file):
    file.write_text(f'name = "東京"\n{GATHER}', encoding="utf-8")
    command = [sys.executable, "-m", "orchestrator", "status", file]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True)
    assert "東京" in done.stdout.decode()


def test_windows_gets_an_access_list_or_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(system, "sys", Mock(platform="win32"))
    monkeypatch.setattr(subprocess, "run", run := Mock(return_value=Mock(returncode=5)))
    with pytest.raises(OrchestratorError, match="private"):
        system.create_private(tmp_path / "keys")
    assert run.call_args.args[0][:3] == ["icacls", str(tmp_path / "keys"), "/inheritance:r"]


def test_macos_flushes_the_drives_cache(monkeypatch):
    monkeypatch.setattr(system, "sys", Mock(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", call := Mock())
    system.flush_to_disk(7)
    call.assert_called_once_with(7, 51)
    assert Store(None).one("PRAGMA fullfsync") == 1


def test_a_low_limit_on_descriptors_is_raised():
    lower = "import resource as r; r.setrlimit(r.RLIMIT_NOFILE, (256, 1000))"
    ask = "from orchestrator.system import *; print(allow_descriptors(), r.getrlimit(r.RLIMIT_NOFILE)[0])"
    assert subprocess.check_output([sys.executable, "-c", f"{lower}; {ask}"]).split() == [b"1000", b"1000"]


def test_idle_connections_make_way_for_new_ones(monkeypatch):
    monkeypatch.setattr(server, "allow_descriptors", lambda: server.SPARE_DESCRIPTORS + 3)
    with server.serving(PlainTextResponse("here")) as url, ExitStack() as stack:
        idle = []
        for _ in range(8):
            idle.append(stack.enter_context(socket.create_connection((server.LOOPBACK, httpx.URL(url).port), 10)))
            idle[-1].sendall(b"GET / HTTP/1.1\r\nHost: x\r\n\r\n")
            reply = b""
            while not reply.endswith(b"here"):
                more = idle[-1].recv(999)
                assert more
                reply += more
        assert len(select.select(idle, [], [], 0)[0]) == 5  # readable, because the server has hung up


def test_running_out_of_memory_is_explained(file, monkeypatch):
    monkeypatch.setattr(Campaign, "check", Mock(side_effect=MemoryError))
    result = CliRunner().invoke(main, ["check", str(file)], catch_exceptions=False)
    assert result.exit_code == 1 and "ran out of memory" in result.output


@pytest.mark.parametrize("text", [f'name = "a/b"\n{GATHER}', f'{GATHER}[notify]\nwebhook = "lab.example"'])
def test_a_badly_spelled_setting_is_explained_in_words(file, text):
    file.write_text(text)
    with pytest.raises(InputError, match=r"only letters|starts with https") as error:
        Campaign(file)
    assert "^" not in str(error.value)


@pytest.mark.parametrize("cell", ["$4.97", "US$ 4.97", "4,97 €", "£4.97", "4.97 USD"])
def test_money_may_have_its_sign(tmp_path, cell):
    (tmp_path / "payroll.csv").write_text(f"worker;owed\nA;{cell}\n", encoding="utf-8")
    assert read_table(tmp_path / "payroll.csv").numbers("owed") == [4.97]
