"""Who may type in a terminal. It knows nothing of PTYs or sockets."""

from dataclasses import dataclass
from enum import Enum, auto

from shellboard.protocol.messages import Size

IDLE_SECONDS = 60


class Kind(Enum):
    DESK = auto()  # a person at a terminal on this machine
    REMOTE = auto()  # a person on a link
    AGENT = auto()  # it only ever gets a lease that is free


@dataclass(eq=False)
class Participant:
    name: str
    kind: Kind
    size: Size


class Lease:
    def __init__(self) -> None:
        self.holder: Participant | None = None
        self.last_holder: Participant | None = None
        self.turn = 0  # rises when someone new gets the lease
        self.lapses_at = 0.0

    def claim(self, who: Participant, now: float, turn: int | None = None) -> bool:
        """Whether `who` may write. `turn` is the one that they knew of when they typed."""
        if self.holder is not who:
            stale = turn not in (None, self.turn) and self.last_holder is not who
            if stale or (self.holder and who.kind is not Kind.DESK):
                return False
        self.take(who, now)
        return True

    def take(self, who: Participant, now: float) -> None:
        if self.last_holder is not who:
            self.turn += 1
        self.holder = self.last_holder = who
        self.lapses_at = now + IDLE_SECONDS

    def release(self, who: Participant) -> None:
        if self.holder is who:
            self.holder = None
