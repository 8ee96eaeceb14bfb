"""A dataclass that the broker keeps as one owner-only file."""

import logging
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import ClassVar, Self

from shellboard.errors import UserError
from shellboard.home import private_folder, read_private, write_private

_VERSION = 1

log = logging.getLogger(__name__)


@dataclass
class Stored(ABC):
    folder: ClassVar[str]

    @property
    @abstractmethod
    def file_name(self) -> str: ...

    @property
    def path(self) -> Path:
        return private_folder(self.folder) / f"{self.file_name}.json"

    def save(self) -> None:
        write_private(self.path, _VERSION, asdict(self))

    def save_if_possible(self) -> None:
        """A full disk must not end what is running."""
        try:
            self.save()
        except OSError as error:
            log.warning("Cannot write %s: %s", self.path, error)

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)

    @classmethod
    def load_all(cls) -> list[Self]:
        found = []
        for path in private_folder(cls.folder).glob("*.json"):
            try:
                found.append(cls(**read_private(path, _VERSION) or {}))
            except (UserError, TypeError) as error:
                log.warning("Left %s alone: %s", path, error)
        return found
