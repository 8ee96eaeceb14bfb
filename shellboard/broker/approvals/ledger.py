"""What the broker keeps on disk of drafts and runs: no secret, and output only as it was sealed for the server."""

from dataclasses import dataclass

from shellboard.broker.stored import Stored


@dataclass
class Entry(Stored):
    id: str

    @property
    def file_name(self) -> str:
        return self.id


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
