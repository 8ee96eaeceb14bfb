"""A process on a pseudo-terminal. It knows nothing of who reads or writes."""

import asyncio
import errno
import fcntl
import os
import signal
import subprocess
import termios
import threading
import tty
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from shellboard.broker.launch import Launch
from shellboard.broker.process_tree import SESSION_VARIABLE, Leader
from shellboard.broker.pty_reader import PtyReader
from shellboard.errors import UserError
from shellboard.protocol.messages import Size
from shellboard.waiting import at_most

_IUTF8 = 0x4000  # the same on Linux and macOS; termios names it only from Python 3.13


def _become_session_leader() -> None:
    fcntl.ioctl(1, termios.TIOCSCTTY, 0)
    # A broker started under nohup or `&` ignores some signals, and a child would inherit that.
    for number in (
        signal.SIGHUP,
        signal.SIGINT,
        signal.SIGQUIT,
        signal.SIGTSTP,
        signal.SIGTTIN,
        signal.SIGTTOU,
    ):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


class Pty:
    def __init__(
        self,
        launch: Launch,
        session_id: str,
        size: Size,
        on_output: Callable[[bytes], None],
        on_exit: Callable[[int], None],
        *,
        stdin: int | None = None,
        verbatim: bool = False,
    ) -> None:
        self._closed = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._on_exit = on_exit
        try:
            # The slave stays open here too: macOS discards unread output when its last holder exits.
            self._master, self._slave = os.openpty()
        except OSError as error:
            raise UserError(f"Cannot open a terminal: {error.strerror}. Close some sessions.") from error
        self._open = True
        self.resize(size)
        attributes = termios.tcgetattr(self._slave)
        attributes[tty.IFLAG] |= _IUTF8
        if verbatim:
            attributes[tty.OFLAG] &= ~termios.OPOST
        termios.tcsetattr(self._slave, termios.TCSANOW, attributes)
        try:
            self._process = self._spawn(launch, session_id, self._slave if stdin is None else stdin)
        except (OSError, ValueError) as error:
            self._close()
            raise _cannot_start(launch, error) from error
        self.leader = Leader.of(self._process.pid)
        os.set_blocking(self._master, False)
        self.reader = PtyReader(self._master, on_output)
        threading.Thread(target=self._wait, daemon=True).start()

    def write(self, data: bytes | bytearray) -> int:
        """How much the terminal took."""
        try:
            return os.write(self._master, data) if self._open else len(data)
        except BlockingIOError:
            return 0
        except OSError:
            return len(data)  # hung up: nobody will ever read it

    def when_writable(self, callback: Callable[[], None] | None) -> None:
        if self._open and callback:
            self._loop.add_writer(self._master, callback)
        elif self._open:
            self._loop.remove_writer(self._master)

    def discard_unread_input(self) -> None:
        if self._open:
            with suppress(termios.error):
                termios.tcflush(self._slave, termios.TCIFLUSH)

    def silence_line_editing(self) -> bool:
        """Turn the echo off. Whether the kernel is editing lines for the program."""
        if not self._open:
            return False
        attributes = termios.tcgetattr(self._slave)
        attributes[tty.LFLAG] &= ~termios.ECHO
        termios.tcsetattr(self._slave, termios.TCSANOW, attributes)
        return bool(attributes[tty.LFLAG] & termios.ICANON)

    def resize(self, size: Size) -> None:
        if self._open:
            termios.tcsetwinsize(self._master, size)

    async def closed(self, patience: float) -> None:
        """Until the process has ended and all of its output was read."""
        await at_most(patience, self._closed.wait())

    def foreground_group(self) -> int | None:
        with suppress(OSError):
            return os.tcgetpgrp(self._master) if self._open else None
        return None

    def _spawn(self, launch: Launch, session_id: str, stdin: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            launch.command,
            stdin=stdin,
            stdout=self._slave,
            stderr=self._slave,
            cwd=launch.directory,
            env=launch.child_environment() | {SESSION_VARIABLE: session_id},
            umask=launch.umask,
            start_new_session=True,
            preexec_fn=_become_session_leader,
        )

    def _wait(self) -> None:
        status = self._process.wait()
        with suppress(RuntimeError):  # the broker has stopped
            self._loop.call_soon_threadsafe(
                self.reader.finish, partial(self._exited, status if status >= 0 else 128 - status)
            )

    def _exited(self, exit_code: int) -> None:
        self.when_writable(None)
        self._close()
        self._on_exit(exit_code)

    def _close(self) -> None:
        self._open = False
        self._closed.set()
        os.close(self._master)
        os.close(self._slave)


def _cannot_start(launch: Launch, error: OSError | ValueError) -> UserError:
    """With the statuses that a shell gives."""
    program = launch.command[0]
    if not isinstance(error, OSError):
        return UserError(f"Cannot run {program!r}: {error}.", 126)
    if error.filename == launch.directory != program:
        return UserError(f"Cannot enter {launch.directory}: {error.strerror}.")
    if error.errno == errno.ENOENT:
        hint = "Give it to a shell: shellboard run -- sh -c '…'" if " " in program else "Check its name and PATH."
        return UserError(f"Command not found: {program!r}. {hint}", 127)
    return UserError(f"Cannot run {program!r}: {error.strerror}.", 126)
