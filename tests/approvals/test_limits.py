"""The broker's part of docs/limits.md, at its real sizes."""

import time
from dataclasses import asdict

import pytest

from shellboard.broker.approvals.ledger import DraftEntry
from shellboard.home import write_private
from shellboard.text import now_ms
from tests.approvals.conftest import slot
from tests.approvals.test_terminals import refused
from tests.rig.stack import wait_for


def test_slots_and_waiting_drafts(client):
    with refused("invalid_arguments"):
        client.ask("true", credential_slots=[slot(variable=f"V{n}", name=f"n{n}") for n in range(21)])
    for _ in range(50):
        client.ask("true")
    with refused("limit_reached"):
        client.ask("true")


def test_runs_of_one_approval(owner, client):
    draft = client.ask("true", authorization_mode="time_window")
    owner.decide(draft, until=int((time.time() + 300) * 1000))
    client.decided(draft)
    for key in range(100):
        run = client("create_run", approval_id=draft, idempotency_key=str(key))["run"]["id"]
        wait_for(lambda run=run: client("get_run", id=run)["result_status"])
    with refused("limit_reached"):
        client("create_run", approval_id=draft, idempotency_key="one more")


def test_the_oldest_of_five_hundred_records_goes(new_machine, server, tmp_path):
    (drafts := tmp_path / "drafts").mkdir()
    for number in range(503):
        entry = DraftEntry(f"{number:03}", "machine", "", "", now_ms() + number, 24, "denied", reported=True)
        write_private(drafts / f"{entry.id}.json", 1, asdict(entry))
    new_machine(server.url, tmp_path).run("sleep", "900")
    assert sorted(file.stem for file in drafts.iterdir()) == [f"{number:03}" for number in range(3, 503)]


@pytest.mark.timeout(300)
def test_two_hundred_running_sessions(machine, connect_agent):
    client = connect_agent(machine)
    for _ in range(200):
        client("terminal_create")
    result = machine.cli("run", "--", "sleep", "900")
    assert (result.returncode, "200 sessions are running" in result.stderr) == (1, True)


def test_the_brokers_log_stays_within_two_files(new_machine, server, tmp_path):
    (folder := tmp_path / "broker").mkdir()
    for name in ("broker.log", "broker.log.1"):
        (folder / name).write_text(name[-1] * 2**20)
    new_machine(server.url, tmp_path).run("sleep", "900")
    assert sorted(file.name for file in folder.glob("broker.log*")) == ["broker.log", "broker.log.1"]
    assert ((folder / "broker.log.1").read_text()[0], (folder / "broker.log").stat().st_size < 1000) == ("g", True)
