"""Ending everything that a session started, also what left its process group."""

import asyncio
import os
import signal
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

SESSION_VARIABLE = "SHELLBOARD_SESSION"
_GRACE_SECONDS = 2.0  # for editors to save their swap files and shells their history
_GIVE_UP_SECONDS = 5.0  # a process of another user, or one stuck in the kernel, cannot be ended


class Leader(NamedTuple):
    """The start time tells a process from a later one with the same id."""

    pid: int
    started_at: float

    @classmethod
    def of(cls, pid: int) -> "Leader":
        return cls(pid, psutil.Process(pid).create_time())


def is_busy(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() in (
            psutil.STATUS_RUNNING,
            psutil.STATUS_DISK_SLEEP,
            psutil.STATUS_ZOMBIE,
        )
    except psutil.Error:
        return False


async def end_tree(session_id: str, leader: Leader | None) -> None:
    """Hang up on every process, then kill those that stay."""
    members = _members(session_id, leader, set())
    for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGCONT):
        _signal(members, number)
    started = time.monotonic()
    while members and time.monotonic() - started < _GIVE_UP_SECONDS:
        await asyncio.sleep(0.01)
        overdue = time.monotonic() - started > _GRACE_SECONDS
        members = set(filter(_is_alive, members))
        if overdue or not members:
            members = _members(session_id, leader, members)  # some may have been born since
            _signal(members, signal.SIGKILL)


def _members(session_id: str, leader: Leader | None, known: set[psutil.Process]) -> set[psutil.Process]:
    unix_session = None
    with suppress(psutil.Error):
        if leader and Leader.of(leader.pid) == leader:
            unix_session = leader.pid
    found = set(known)
    children: dict[int, list[psutil.Process]] = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            children.setdefault(process.ppid(), []).append(process)
            # The variable finds daemons, which have left both the tree and the Unix session.
            if os.getsid(process.pid) == unix_session or process.environ().get(SESSION_VARIABLE) == session_id:
                found.add(process)
    parents = list(found)
    while parents:
        descendants = children.pop(parents.pop().pid, [])
        found.update(descendants)
        parents += descendants
    return {process for process in found if process.pid != os.getpid() and _is_alive(process)}


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _signal(processes: set[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)
