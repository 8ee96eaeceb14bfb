"""The SessionStart hook, by which an agent says which conversation it is in now."""

from pathlib import Path
from typing import NamedTuple

from shellboard.summaries.agents.base import UUID
from shellboard.summaries.files import first_bytes, record_of, text_of


class Started(NamedTuple):
    conversation: str
    path: Path
    source: str


def settings(variable: str) -> dict[str, object]:
    command = f'umask 077 && cat > "${variable}.new" && mv -f "${variable}.new" "${variable}"'
    return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}


def expect(folder: Path, environment: dict[str, str], variable: str) -> None:
    """Each kind of agent has its own variable, since one may run another."""
    folder.mkdir(mode=0o700, exist_ok=True)
    environment[variable] = str(folder / "started.json")


def last_start(folder: Path) -> Started | None:
    said = record_of(first_bytes(folder / "started.json"))
    conversation, path = text_of(said.get("session_id")), text_of(said.get("transcript_path")).replace("\0", "")
    return Started(conversation, Path(path), text_of(said.get("source"))) if UUID.fullmatch(conversation) else None
