"""PostgreSQL and Redis of a test's own, on free loopback ports."""

import atexit
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import psycopg

from tests.rig.stack import Program, free_port, wait_for


def program(name: str) -> str:
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    assert found, f"These tests need {name}. scripts/test-programs says how to get it."
    return str(found)


class Service(Program):
    command: list[str]
    user: str | None = None

    def __init__(self) -> None:
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="service-"))

    def start(self) -> None:
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, user=self.user, cwd=self.folder)
        wait_for(self.is_ready, (self.folder / "log").read_text)

    def is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Service):
    user = "nobody" if os.geteuid() == 0 else None  # it will not run as root

    def __init__(self, password: str = "password") -> None:
        super().__init__()
        (secret := self.folder / "password").write_text(password)
        if self.user:
            shutil.chown(self.folder, self.user)
        setup = [program("initdb"), "-D", "data", "-U", "postgres", "-E", "UTF8", "--no-sync", "-A", "scram-sha-256"]
        subprocess.run([*setup, f"--pwfile={secret}"], user=self.user, cwd=self.folder, check=True, capture_output=True)
        self.url = f"postgres://postgres:{password}@127.0.0.1:{self.port}/postgres"
        self.command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.start()

    def new_database(self) -> str:
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'd{secrets.token_hex(6)}')}")
        return f"{self.url.rpartition('/')[0]}/{name}"

    def is_ready(self) -> bool:
        return subprocess.run([program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.port)]).returncode == 0


class Redis(Service):
    """It keeps nothing, so each restart loses all of its data."""

    def __init__(self) -> None:
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.start()


@cache
def shared_postgres() -> Postgres:
    atexit.register((database := Postgres()).close)
    return database


def database_for_a_server() -> dict[str, str]:
    """`scripts/test --full` runs the whole suite a second time, with TEST_DATABASE=postgresql."""
    return {"DATABASE_URL": shared_postgres().new_database()} if os.environ.get("TEST_DATABASE") == "postgresql" else {}
