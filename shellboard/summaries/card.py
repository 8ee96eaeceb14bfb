"""What a card says."""

from dataclasses import dataclass
from enum import StrEnum


class State(StrEnum):
    WORKING = "working"
    WAITING = "waiting_for_input"
    NEEDS_PERMISSION = "needs_permission"
    IDLE = "idle"
    ERROR = "error"
    FINISHED = "finished"


NEEDS_A_PERSON = (State.WAITING, State.NEEDS_PERMISSION, State.ERROR)


@dataclass(frozen=True)
class Reading:
    """What a transcript alone gives. There is no summary while a turn runs."""

    state: State
    title: str | None = None
    summary: str | None = None


@dataclass(frozen=True)
class Card:
    state: State
    source: str
    title: str | None = None
    summary: str | None = None
    folder: str = ""
    branch: str = ""
    sealed_summary: tuple[int, str] | None = None  # by an enclave, for that generation

    @property
    def content(self) -> dict[str, str | None]:
        return {name: value for name, value in vars(self).items() if name != "sealed_summary"}
