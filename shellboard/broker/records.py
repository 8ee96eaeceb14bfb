"""What the broker keeps on disk of each session: enough to say that it ended, and no session key."""

import logging
from dataclasses import asdict, dataclass
from pathlib import Path

from shellboard.errors import UserError
from shellboard.home import private_folder, read_private, write_private

_VERSION = 1

log = logging.getLogger(__name__)


@dataclass
class Record:
    session_id: str
    name: str
    site_url: str
    host_token: str
    read_only: bool
    created_at: float
    by_agent: bool = False
    program: str = ""
    directory: str = ""
    pid: int | None = None
    pid_started_at: float | None = None
    outcome: str | None = None  # "ended" or "interrupted"
    exit_code: int | None = None
    ended_at: float | None = None
    reported: bool = False  # the server knows the outcome

    def save(self) -> None:
        try:
            write_private(self._path, _VERSION, asdict(self))
        except OSError as error:
            log.warning("Cannot write %s: %s", self._path, error)  # a full disk must not end a terminal

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)

    @property
    def _path(self) -> Path:
        return private_folder("sessions") / f"{self.session_id}.json"


def load_records() -> list[Record]:
    records = []
    for path in private_folder("sessions").glob("*.json"):
        try:
            if content := read_private(path, _VERSION):
                records.append(Record(**content))
        except (UserError, TypeError) as error:
            log.warning("Left %s alone: %s", path, error)
    return sorted(records, key=lambda record: record.created_at)
