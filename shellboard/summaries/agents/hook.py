"""The SessionStart hook, by which an agent says which conversation it is in now."""

from pathlib import Path
from typing import NamedTuple

from shellboard.summaries.agents.base import UUID
from shellboard.summaries.files import first_bytes, record_of, text_of

_VARIABLE = "SHELLBOARD_HOOK_FILE"
_COMMAND = f'umask 077; f="${_VARIABLE}"; [ -z "$f" ] || {{ cat > "$f.new" && mv -f "$f.new" "$f"; }}'
SETTINGS = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": _COMMAND}]}]}}


class Started(NamedTuple):
    conversation: str
    path: Path
    source: str


def expect(folder: Path, environment: dict[str, str]) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    environment[_VARIABLE] = str(folder / "started.json")


def last_start(folder: Path) -> Started | None:
    said = record_of(first_bytes(folder / "started.json"))
    conversation, path = text_of(said.get("session_id")), text_of(said.get("transcript_path")).replace("\0", "")
    return Started(conversation, Path(path), text_of(said.get("source"))) if UUID.fullmatch(conversation) else None
