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
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)  # its exit is about to be reported


async def end_tree(session_id: str, leader: Leader | None, *, recent: bool = False) -> None:
    """Hang up on every process, then kill those that stay.

    A Unix session outlives its leader. Its id is trusted then only if it is `recent`, since ids are reused.
    """
    unix_session = None
    try:
        if leader and Leader.of(leader.pid) == leader:
            unix_session = leader.pid
    except psutil.Error:
        unix_session = leader.pid if leader and recent else None
    members = _members(session_id, unix_session, set())
    for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGCONT):
        _signal(members, number, unix_session)
    started = time.monotonic()
    while members and time.monotonic() - started < _GIVE_UP_SECONDS:
        await asyncio.sleep(0.01)
        overdue = time.monotonic() - started > _GRACE_SECONDS
        members = set(filter(_is_alive, members))
        if overdue or not members:
            members = _members(session_id, unix_session, members)  # some may have been born since
            _signal(members, signal.SIGKILL, unix_session)


def _members(session_id: str, unix_session: int | None, known: set[psutil.Process]) -> set[psutil.Process]:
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


def _signal(processes: set[psutil.Process], number: int, first: int | None) -> None:
    # The command first: if it saw its children go, it might exit as though all were well.
    for process in sorted(processes, key=lambda process: process.pid != first):
        with suppress(psutil.Error):
            process.send_signal(number)
