"""Putting secrets where one run will find them."""

import os
import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from shellboard.broker.approvals.command import Command, clean_environment
from shellboard.broker.launch import Launch


def _folder(run_id: str) -> Path:
    """In memory, where the system has such a place."""
    in_memory = os.access("/dev/shm", os.W_OK)
    return Path("/dev/shm" if in_memory else tempfile.gettempdir(), f"shellboard-{run_id}")


def inject(command: Command, secrets: dict[str, str], run_id: str) -> tuple[Launch, int]:
    """The launch, and the pipe that is its input. `secrets` go by credential."""
    environment, placed, stdin = clean_environment() | command.environment, {}, command.stdin
    if any(slot.injection == "file" for slot in command.slots):
        _folder(run_id).mkdir(mode=0o700)
    for slot in command.slots:
        value = secrets[slot.credential]
        if slot.injection == "file":
            path = _folder(run_id) / slot.name
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.write(value.encode())
            value = str(path)
        if slot.injection == "stdin":
            stdin = f"{value}\n{stdin}" if stdin else value
        if slot.variable:
            environment[slot.variable] = value
        placed[slot.placeholder] = value
    reading, writing = os.pipe()
    threading.Thread(target=_feed, args=(writing, stdin.encode()), daemon=True).start()
    words = [command.program, *(placed.get(argument, argument) for argument in command.arguments)]
    return Launch(words, command.directory, {}, 0o022, environment), reading


def remove_files(run_id: str) -> None:
    shutil.rmtree(_folder(run_id), ignore_errors=True)


def _feed(pipe: int, data: bytes) -> None:
    with suppress(BrokenPipeError), os.fdopen(pipe, "wb") as file:
        file.write(data)
