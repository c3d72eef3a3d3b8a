"""This computer, and what differs between Linux, macOS and Windows."""

import os
import shlex
import subprocess
import sys
from contextlib import suppress
from getpass import getuser
from pathlib import Path

from orchestrator.errors import OrchestratorError

LOOPBACK = {"localhost", "127.0.0.1", "::1"}  # the names of this computer
WINDOWS_SOCKETS = 512  # that select() can watch
WANTED_DESCRIPTORS = 10_240  # the most that every macOS grants


def relative(path: Path, start: Path | None = None) -> Path:
    """The path as seen from `start` or the working folder. On another drive there is only the absolute one."""
    try:
        return Path(os.path.relpath(path, start))
    except ValueError:
        return path.absolute()


def as_typed(path: Path) -> str:
    """The path as an argument of a command in this system's shell."""
    name = str(relative(path))
    return subprocess.list2cmdline([name]) if os.name == "nt" else shlex.quote(name)


def create_private(path: Path) -> None:
    """Create a file that only its owner can read. Windows ignores the mode, and takes an access list."""
    path.touch(mode=0o600)
    if sys.platform == "win32":
        command = ["icacls", str(path), "/inheritance:r", "/grant:r", f"{getuser()}:F"]
        if subprocess.run(command, capture_output=True).returncode:
            raise OrchestratorError(f"{path} can't be made private. Choose a place on an NTFS disk.")


def flush_to_disk(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's cache. Like SQLite, settle for it where a disk offers no more."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def allow_descriptors() -> int:
    """Raise the limit on open files, which is 256 on macOS, and say how many a server may have."""
    if sys.platform == "win32":
        return WINDOWS_SOCKETS
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (sys.maxsize if limit == resource.RLIM_INFINITY else limit for limit in limits)
    if soft < (wanted := min(hard, WANTED_DESCRIPTORS)):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, limits[1]))
            return wanted
    return soft
