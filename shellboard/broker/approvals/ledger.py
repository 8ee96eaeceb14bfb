"""What the broker keeps on disk of drafts and runs: no secret, and output only as it was sealed for the server."""

import logging
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import ClassVar, Self

from shellboard.errors import UserError
from shellboard.home import private_folder, read_private, write_private

_VERSION = 1

log = logging.getLogger(__name__)


def now_ms() -> int:
    return int(time.time() * 1000)


@dataclass
class Entry:
    folder: ClassVar[str]
    id: str

    def save(self) -> None:
        write_private(self._path, _VERSION, asdict(self))

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)

    @property
    def _path(self) -> Path:
        return private_folder(self.folder) / f"{self.id}.json"

    @classmethod
    def load_all(cls) -> list[Self]:
        entries = []
        for path in private_folder(cls.folder).glob("*.json"):
            try:
                entries.append(cls(**read_private(path, _VERSION) or {}))
            except (UserError, TypeError) as error:
                log.warning("Left %s alone: %s", path, error)
        return entries


@dataclass
class DraftEntry(Entry):
    folder = "drafts"
    machine: str
    key: str  # locks its command, its notes and its runs' output
    console_url: str
    expires_at: int  # of its wait for a decision, and then of its window
    retention_hours: int
    state: str = "pending"
    note: str | None = None
    is_window: bool = False
    reported: bool = False  # the server has all that there will be


@dataclass
class RunEntry(Entry):
    folder = "runs"
    draft: str
    idempotency_key: str
    created_at: int
    state: str = "queued"
    result: str | None = None
    exit_code: int | None = None
    started_at: int | None = None
    finished_at: int | None = None
    pid: int | None = None
    pid_started_at: float | None = None
    output: str = ""  # a box
