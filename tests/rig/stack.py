"""A server and a machine, driven through the real command line."""

import asyncio
import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.request import ProxyHandler, build_opener

import psutil
import psycopg

T = TypeVar("T")
ROOT = Path(__file__).resolve().parents[2]
SHELLBOARD = str(Path(sys.executable).with_name("shellboard"))
BASH = ("bash", "--norc", "--noprofile")
PATIENCE = float(os.environ.get("PATIENCE", 40))  # seconds; less makes a failing test fail sooner
_NO_ANSWER_YET = "it has not answered yet"
_COPY = """if True:
    import secrets
    from sessions_app.models import Session
    fields = Session.objects.values().get(pk={!r}) | dict(presence="offline")
    rows = []
    for n in range({}):
        rows.append(Session(**fields | dict(id=secrets.token_hex(10), name=f"job-{{n}}")))
    Session.objects.bulk_create(rows)"""
direct = build_opener(ProxyHandler({}))


def complete(coroutine: Coroutine[Any, Any, T]) -> T:
    with ThreadPoolExecutor() as thread:  # Playwright keeps an event loop running in this one
        return thread.submit(asyncio.run, coroutine).result()


def wait_for(
    condition: Callable[[], T | None], show: Callable[[], object] = str, seconds: float = PATIENCE, pause: float = 0.02
) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"The condition never held.\n{show()}")
        time.sleep(pause)
    return result


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_running(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def stored_in(*homes: Path) -> bytes:
    """Every file's bytes. SQLite's journal and half-written files come and go."""
    contents = []
    for file in (file for home in homes for file in home.rglob("*") if file.is_file()):
        with suppress(FileNotFoundError):
            contents.append(file.read_bytes())
    assert contents
    return b"\n".join(contents)


def environment(home: Path, **extra: str) -> dict[str, str]:
    home.mkdir(parents=True, exist_ok=True)
    basics = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "TERM": "xterm-256color", "SHELL": "/bin/sh"}
    return basics | {"HOME": str(home), "SHELLBOARD_HOME": str(home), "PS1": "$ "} | extra


class Program:
    process: "subprocess.Popen[bytes]"

    def signal(self, number: int) -> None:
        for process in (parent := psutil.Process(self.process.pid), *parent.children()):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def kill(self) -> None:
        if self.process.poll() is None:
            children = psutil.Process(self.process.pid).children()
            self.signal(signal.SIGKILL)
            self.process.wait()
            wait_for(lambda: not any(is_running(child.pid) for child in children))


class Server(Program):
    def __init__(self, home: Path, program: str = SHELLBOARD, **settings: str) -> None:
        self.home = home
        self.log = home / "server.log"
        self.environment = environment(home, **settings)
        self.port = 0
        self._program = program
        self.process = self.start()

    @property
    def url(self) -> str:
        return f"http://localhost:{self.port}"

    def start(self) -> "subprocess.Popen[bytes]":
        already = self.log.stat().st_size if self.log.exists() else 0
        with self.log.open("ab") as log:
            command = [self._program, "serve", "--port", str(self.port)]
            self.process = subprocess.Popen(command, env=self.environment, cwd=self.home, stdout=log, stderr=log)

        def announced() -> re.Match[bytes] | None:
            assert self.process.poll() is None, self.log.read_text()
            return re.search(rb"on 127.0.0.1:(\d+)", self.log.read_bytes()[already:])

        self.port = int(wait_for(announced, self.log.read_text)[1])
        assert direct.open(f"{self.url}/healthz").status == 200
        return self.process

    def sql(self, statement: str, *values: object) -> list[Any]:
        """What a hostile operator can do."""
        if url := self.environment.get("DATABASE_URL"):
            with psycopg.connect(url, cursor_factory=psycopg.ClientCursor) as shared:
                cursor = shared.execute(statement.replace("?", "%s"), values)
                return cursor.fetchall() if cursor.description else []
        with closing(sqlite3.connect(self.home / "server/shellboard.sqlite3", timeout=PATIENCE)) as database, database:
            return database.execute(statement, values).fetchall()

    def copy_session(self, session_id: str, copies: int) -> None:
        """Rows for a large board, with no broker behind them."""
        self.manage("shell", "-c", _COPY.format(session_id, copies))

    def manage(self, *arguments: object) -> str:
        command = [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]
        result = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout


class Machine:
    def __init__(self, home: Path, server_url: str, program: str = SHELLBOARD, **extra: str) -> None:
        self.home = home
        self.program = program
        self.environment = environment(home, SHELLBOARD_SERVER=server_url, **extra)

    def cli(self, *arguments: str, **options: Any) -> "subprocess.CompletedProcess[str]":
        defaults = {"env": self.environment, "cwd": self.home, "timeout": PATIENCE, "input": ""}
        return subprocess.run([self.program, *arguments], capture_output=True, text=True, **defaults | options)

    def json(self, *arguments: str, **options: Any) -> Any:
        result = self.cli(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def run(self, *command: str, flags: tuple[str, ...] = (), **options: Any) -> dict[str, Any]:
        session = dict(self.json("run", "--json", *flags, "--", *command, **options))
        if session["server_problem"] == _NO_ANSWER_YET:  # `run` waits only briefly for a busy server
            wait_for(lambda: self.row(session)["server_problem"] != _NO_ANSWER_YET)
        return session

    def row(self, session: dict[str, Any]) -> dict[str, Any]:
        return next(row for row in self.json("list", "--json") if row["session_id"] == session["session_id"])

    @property
    def broker_pid(self) -> int:
        return int(re.findall(r"Started as process (\d+)", self.broker_log)[-1])

    @property
    def broker_log(self) -> str:
        files = (self.home / "broker" / name for name in ("broker.log", "stderr.log"))
        return "".join(file.read_text() for file in files if file.exists())

    def stop(self) -> None:
        self.cli("broker", "stop")
