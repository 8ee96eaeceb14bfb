"""What the broker keeps on disk of each session: enough to say that it ended, and no session key."""

from dataclasses import dataclass

from shellboard.broker.stored import Stored


@dataclass
class Record(Stored):
    folder = "sessions"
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

    @property
    def file_name(self) -> str:
        return self.session_id
