"""Secrets come from the environment or from the user's private `env_file`, never from the campaign file."""

import os
from pathlib import Path

from dotenv import dotenv_values

from orchestrator.errors import InputError


class Credentials:
    def __init__(self, env_file: Path | None = None) -> None:
        self._values = {**os.environ, **(_read(env_file) if env_file else {})}

    def get(self, name: str) -> str | None:
        return self._values.get(name) or None

    def require(self, name: str, source: str) -> str:
        """The variable's value. `source` tells a user who lacks it where to get it."""
        if value := self.get(name):
            return value
        raise InputError(f"{name} is not set. Put it in the environment or in the campaign's env_file. {source}")


def _read(path: Path) -> dict[str, str | None]:
    if not path.is_file():
        raise InputError(f"The env_file {path} does not exist.")
    if os.name == "posix" and path.stat().st_mode & 0o077:
        raise InputError(f"Other users can read the env_file {path}. Make it private: chmod 600 {path}")
    try:
        return dotenv_values(path, interpolate=False, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"The env_file {path} is not UTF-8 text. Save it as UTF-8.") from None
