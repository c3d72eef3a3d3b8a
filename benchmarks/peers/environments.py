"""Installs each peer in a virtual environment of its own, and runs its script there."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.results import ROOT

FOLDER = ROOT / "build" / "peers"
PEERS = {
    "dedupe": ["dedupe==3.0.3", "BTrees==6.1", "zope.index==7.0"],  # its index breaks on the newest of these
    "splink": ["splink==5.0.0"],
    "crowd-kit": ["crowd-kit==1.4.2"],
    "ppi": ["ppi-python==0.2.3"],
    "turkle": ["turkle==3.1.0", "gunicorn"],
}


def python(peer: str) -> Path:
    """The peer's interpreter. The first call installs it."""
    folder, wanted = FOLDER / peer, " ".join(PEERS[peer])
    interpreter, receipt = folder / "bin" / "python", folder / "installed.txt"
    if not receipt.exists() or receipt.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([interpreter, "-m", "pip", "install", "-q", *PEERS[peer]], check=True)
        receipt.write_text(wanted)
    return interpreter


def version(peer: str) -> str:
    return PEERS[peer][0].partition("==")[2]


def ask(peer: str, request: object) -> Any:
    """The script reads the request as JSON, and prints its reply as JSON."""
    script = Path(__file__).with_name(f"run_{peer.replace('-', '_')}.py")
    text = json.dumps(request, default=lambda each: each.tolist())
    done = subprocess.run([python(peer), script], input=text, text=True, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])
