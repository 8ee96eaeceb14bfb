"""The broker's part of docs/limits.md, at its real sizes."""

import time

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
