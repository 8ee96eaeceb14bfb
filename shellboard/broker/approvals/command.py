"""The exact command of a draft, and the hashes that hold it still."""

import getpass
import hashlib
import os
import re
import shutil
import stat
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from shellboard.broker.launch import TERMINAL
from shellboard.broker.process_tree import SESSION_VARIABLE
from shellboard.errors import CodedError
from shellboard.protocol.credentials import PROGRAM_FOLDERS

INJECTIONS = ("environment", "stdin", "file", "argument")
MAX_COMMAND = 64 * 1024  # all of it is put before a person
MAX_SLOTS = 20
_MAX_HASHED = 4 * 1024**3
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")
_NO_PAGERS = dict.fromkeys(
    ("PAGER", "GIT_PAGER", "PSQL_PAGER", "MANPAGER", "SYSTEMD_PAGER", "AWS_PAGER", "GH_PAGER"), "cat"
)


@dataclass(frozen=True)
class Slot:
    name: str
    credential: str
    injection: str
    variable: str = ""

    @property
    def placeholder(self) -> str:
        return f"{{{{secret:{self.name}}}}}"


@dataclass(frozen=True)
class Command:
    program: str
    arguments: list[str]
    directory: str
    environment: dict[str, str] = field(default_factory=dict)  # added to the clean one
    stdin: str = ""
    slots: list[Slot] = field(default_factory=list)
    timeout: int = 300

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> "Command":
        return replace(cls(**fields), slots=[Slot(**slot) for slot in fields["slots"]])

    def check(self) -> None:
        texts = [self.program, *self.arguments, self.directory, *self.environment.values()]
        if (
            sum(map(len, [*texts, *self.environment, self.stdin])) + len(texts) > MAX_COMMAND
            or len(self.slots) > MAX_SLOTS
        ):
            raise _invalid(
                f"A command has {MAX_COMMAND} characters and {MAX_SLOTS} slots at most. Put long input in a file."
            )
        if any("\0" in text for text in texts) or re.search("[\ud800-\udfff]", "".join([*texts, self.stdin])):
            raise _invalid("A command must be valid text, with no zero byte.")
        variables = [*self.environment, *(slot.variable for slot in self.slots if slot.variable)]
        for names in (variables, [slot.name.replace("-", "_") for slot in self.slots]):
            if len(set(names)) < len(names) or not all(map(_NAME.fullmatch, names)):
                raise _invalid("Names of variables and slots are letters, digits and _, and each is used once.")
        if SESSION_VARIABLE in variables:
            raise _invalid(f"{SESSION_VARIABLE} is set by the broker.")
        if [slot.injection for slot in self.slots].count("stdin") > 1:
            raise _invalid("Only one slot can go to stdin.")
        for slot in self.slots:
            self._check_slot(slot)
        filled = {slot.placeholder for slot in self.slots if slot.injection in ("file", "argument")}
        if stray := next((text for text in self.arguments if "{{secret:" in text and text not in filled), None):
            raise _invalid(f"The argument {stray!r} is not exactly the placeholder of a file or argument slot.")

    def _check_slot(self, slot: Slot) -> None:
        is_placed = slot.placeholder in self.arguments
        needs = {
            "environment": ("an environment_variable", slot.variable),
            "stdin": ("no environment_variable", not slot.variable),
            "file": (
                f"an argument that is exactly {slot.placeholder}, or an environment_variable",
                is_placed or slot.variable,
            ),
            "argument": (
                f"an argument that is exactly {slot.placeholder}, and no variable",
                is_placed and not slot.variable,
            ),
        }
        what, has_it = needs.get(slot.injection, (f"an injection among {', '.join(INJECTIONS)}", False))
        if not has_it:
            raise _invalid(f"The slot {slot.name} needs {what}.")

    def hashes(self) -> dict[str, str]:
        """Of the program, and of every file that an argument or a variable names."""
        words = [*self.arguments, *self.environment.values()]
        names = (
            name
            for word in words
            for name in (word, word.partition("=")[2], re.sub("^(?:-[a-zA-Z]|@|file://)", "", word))
        )
        paths = dict.fromkeys([self.program, *(os.path.join(self.directory, name) for name in names if name)])  # noqa: PTH118
        return {path: found for path in paths if (found := _hash(path))}


def find_program(name: str, directory: str) -> str:
    """Never on the caller's PATH."""
    if not Path(directory).is_absolute() or not Path(directory).is_dir():
        raise _invalid(f"The working directory {directory!r} is not an absolute path to a folder.")
    found = shutil.which(str(Path(directory, name)) if "/" in name else name, path=":".join(PROGRAM_FOLDERS))
    if not found:
        raise CodedError(
            "program_not_found", f"{name!r} is no program in the system's folders. Give its full path.", 127
        )
    return found


def clean_environment() -> dict[str, str]:
    basics = {"PATH": ":".join(PROGRAM_FOLDERS), "HOME": str(Path.home()), "USER": getpass.getuser(), "LANG": "C.UTF-8"}
    return basics | TERMINAL | _NO_PAGERS


def _hash(path: str) -> str | None:
    try:
        if not stat.S_ISREG((status := Path(path).stat()).st_mode):
            return None
        if status.st_size > _MAX_HASHED:
            raise _invalid(f"{path} is over 4 GiB, which is too large to hash.")
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except PermissionError:
        return "unreadable"
    except OSError:
        return None


def _invalid(message: str) -> CodedError:
    return CodedError("invalid_arguments", message)
