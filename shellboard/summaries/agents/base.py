"""The shape that every agent has."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import ClassVar, NamedTuple

from shellboard.summaries.card import Reading, State
from shellboard.summaries.clean import clean
from shellboard.summaries.files import lines_backwards, regular_file
from shellboard.summaries.gate import MAX_TITLE

UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


class Transcript(NamedTuple):
    """Without `names`, the conversation has no file yet."""

    conversation: str
    root: Path
    names: tuple[str, ...] = ()


class Agent(ABC):
    label: ClassVar[str]

    def __init__(self, environment: dict[str, str], directory: Path, folder: Path) -> None:
        """`folder` is the session's own. `environment` is the agent's, and may be added to."""
        self.environment = environment
        self.directory = directory
        self.folder = folder
        self.home = Path(environment.get("HOME") or Path.home())
        self._last: tuple[object, Reading] | None = None

    @abstractmethod
    def arrange(self, command: list[str]) -> list[str] | None:
        """The command, changed so that its conversation can be found. None if it holds none."""

    @abstractmethod
    def locate(self, pid: int, window_title: str) -> Transcript | None: ...

    @staticmethod
    @abstractmethod
    def parse(lines: Iterator[bytes]) -> Reading:
        """From a transcript's lines, last first. Its texts are not cleaned yet."""

    def transcript_at(self, path: Path) -> Transcript:
        """For a file that a person names."""
        return Transcript("", path.parent, (path.name,))

    def title_of(self, transcript: Transcript) -> str | None:
        """For an agent that keeps titles elsewhere."""
        return None

    def state_in(self, window_title: str) -> State | None:
        return None

    def read(self, transcript: Transcript, mask: Callable[[str], str] = str) -> Reading:
        with regular_file(transcript.root, *transcript.names) as file:
            status, title = os.fstat(file), self.title_of(transcript)
            version = (transcript, status.st_ino, status.st_size, status.st_mtime_ns, title)
            if not self._last or self._last[0] != version:
                raw = self.parse(lines_backwards(file))
                summary = None if raw.state == State.WORKING else clean(mask(raw.summary or ""))
                self._last = (
                    version,
                    replace(raw, title=clean(mask(raw.title or title or ""), MAX_TITLE), summary=summary),
                )
        return self._last[1]


class Arguments:
    def __init__(self, command: Sequence[str]) -> None:
        self._words = list(command[1:])
        if "--" in self._words:
            del self._words[self._words.index("--") :]

    def has(self, *options: str) -> bool:
        """Short ones also among others, as in `-cp`."""
        names = {word.partition("=")[0] for word in self._words}
        joined = (word[1:] for word in self._words if re.fullmatch("-[a-zA-Z]{2,4}", word))
        return not (names | {f"-{letter}" for letters in joined for letter in letters}).isdisjoint(options)

    def uuid_after(self, *options: str) -> str | None:
        words = [part for word in self._words for part in (word.split("=", 1) if word.startswith("--") else [word])]
        return next(
            (value for name, value in pairwise(words) if name in options and UUID.fullmatch(value)),
            None,
        )

    def has_subcommand(self, names: Container[str], switches: Container[str]) -> bool:
        """`switches` are the options that take no value."""
        for before, word in pairwise(["", *self._words]):
            if not word.startswith("-") and (not before.startswith("-") or "=" in before or before in switches):
                return word in names
        return False
