"""Where state is kept, and how it is written."""

import json
import os
from pathlib import Path
from typing import Any

from shellboard.errors import UserError


def home() -> Path:
    if configured := os.environ.get("SHELLBOARD_HOME", "").strip():
        return Path(configured).expanduser().absolute()
    from platformdirs import user_state_path

    return user_state_path("shellboard")


def private_folder(name: str) -> Path:
    """An owner-only folder in the home, made if it is missing."""
    folder = home() / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise UserError(
            f"Cannot use {folder}: {error.strerror}. Set SHELLBOARD_HOME to a folder that you own."
        ) from error
    return folder


def write_private(path: Path, version: int, content: dict[str, Any]) -> None:
    """Replace an owner-only JSON file in one step, so that a crash leaves the old one or the new one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        json.dump({"version": version, **content}, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def read_private(path: Path, version: int) -> dict[str, Any] | None:
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        found = content.pop("version")
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged. Restore it from a backup, or move it away.") from error
    if found != version:
        raise UserError(f"{path} was written by a newer Shellboard (format {found}). Upgrade Shellboard.")
    return content
