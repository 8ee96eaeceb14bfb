import gzip
import json
import logging
import subprocess
import sys

import pytest

from config.logs import JsonFormatter
from tests.conftest import SHARED
from tests.rig.people import Remote
from tests.rig.services import shared_postgres
from tests.rig.stack import ROOT, SHELLBOARD, environment


def manage(settings, *arguments):
    return subprocess.run(
        [sys.executable, ROOT / "manage.py", *arguments], env=settings, capture_output=True, text=True
    )


def test_a_backup_moves_from_sqlite_to_postgresql_and_back_with_nothing_lost(own_server, new_machine, tmp_path):
    source = own_server(**SHARED, DATABASE_URL="")
    owner = Remote(source.url).sign_up().create_vault().found("Platform 漢")
    owner.keep("prod-db", "value")
    laptop = owner.link(new_machine(source.url))
    session_id = laptop.json("run", "--json", "--summaries", "--", "echo", "kept")["session_id"]
    owner.sees(session_id, summary="kept")
    laptop.stop()
    source.manage("backup", first := tmp_path / "first")
    assert first.stat().st_mode & 0o077 == 0

    key = json.loads((source.home / "server/secret-key.json").read_text())["key"]
    database = {"DATABASE_URL": shared_postgres().new_database(), "SHELLBOARD_SECRET_KEY": key}
    (cut := tmp_path / "cut").write_bytes(first.read_bytes()[:-20])
    on_postgresql, on_sqlite = environment(tmp_path / "a", **database), environment(tmp_path / "b")
    assert "not a whole backup" in manage(on_postgresql, "restore", cut).stderr
    for settings, given, made in ((on_postgresql, first, "second"), (on_sqlite, tmp_path / "second", "third")):
        assert manage(settings, "restore", given).stderr == ""
        manage(settings, "backup", tmp_path / made)
        assert sorted(gzip.decompress((tmp_path / made).read_bytes()).splitlines()) == sorted(
            gzip.decompress(first.read_bytes()).splitlines()
        )
    assert "not empty" in manage(on_postgresql, "restore", first).stderr

    owner.url = own_server(**SHARED, **database).url
    assert owner.card(session_id)["summary"] == "kept"
    owner.keep("another", "value")


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"REDIS_URL": "redis://127.0.0.1:1"}, "must share DATABASE_URL and SHELLBOARD_SECRET_KEY"),
        ({"DATABASE_URL": "mysql://x"}, "must start with postgres://"),
        ({"DATABASE_URL": "postgres:///app?host=/nowhere"}, "Check DATABASE_URL"),
        ({"SHELLBOARD_DEBUG": "true", "SHELLBOARD_SERVER": "https://board.test"}, "Unset it"),
        ({"SHELLBOARD_TRUSTED_PROXIES": "0.0.0.0/0"}, "Name only your proxies"),
    ],
)
def test_unsafe_or_contradictory_settings_stop_the_start(new_machine, settings, advice):
    machine = new_machine("http://localhost")
    result = machine.cli("serve", "--port", "0", env=machine.environment | settings)
    assert (result.returncode, advice in result.stderr, len(result.stderr.splitlines())) == (1, True, 1)


def test_a_log_line_is_json_with_no_token_or_query():
    text = "GET /callback/?code=abc failed with Authorization: Bearer abc123\npostgres://app:hunter2@db"
    line = JsonFormatter().format(logging.makeLogRecord({"msg": text, "levelname": "ERROR", "name": "test"}))
    assert (
        json.loads(line)["message"]
        == "GET /callback/?… failed with Authorization: [REDACTED]\npostgres://app:[REDACTED]@db"
    )


@pytest.mark.parametrize("database", [lambda: "", lambda: shared_postgres().new_database()], ids=["sqlite", "postgres"])
def test_a_second_server_without_redis_neither_starts_nor_migrates(own_server, database):
    first = own_server(DATABASE_URL=database())
    first.manage("migrate", "sessions_app", "0003")
    applied = first.sql("SELECT count(*) FROM django_migrations")
    second = subprocess.run(
        [SHELLBOARD, "serve", "--port", "0"], env=first.environment, capture_output=True, timeout=60
    )
    assert (second.returncode, b"Another server uses this database" in second.stderr) == (1, True)
    assert first.sql("SELECT count(*) FROM django_migrations") == applied


def test_a_backup_that_fails_leaves_no_file(own_server, tmp_path):
    server = own_server()
    server.sql("ALTER TABLE sessions_app_share RENAME TO moved")
    assert manage(server.environment, "backup", tmp_path / "backup").returncode == 1
    assert not (tmp_path / "backup").exists()
