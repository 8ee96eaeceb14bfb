"""Races, crashes and a hostile server. None of them gives two runs, or a run that people did not approve."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from shellboard.protocol.identity import Identity, claims
from tests.approvals.conftest import SECRET, slot
from tests.conftest import SHARED
from tests.rig.mcp_client import RefusedError
from tests.rig.stack import is_running, wait_for

COUNTING = ("sh", "-c", "echo $$ >> count; until [ -e go ]; do sleep 0.05; done")


def starts(client):
    return (client.home / "count").read_text().split() if (client.home / "count").exists() else []


def test_twenty_approvals_at_once_and_each_delivered_twice_give_one_run(owner, teammate, laptop, connect_agent):
    owner.keep("prod-db", SECRET, [owner, teammate])
    client = connect_agent(laptop)
    (client.home / "go").touch()
    draft = client.ask(*COUNTING, credential_slots=[slot()])
    attempts = [(person, person.decision(draft)) for person in (owner, teammate) * 10] * 2
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda each: each[0].request("PUT", f"/api/v1/drafts/{draft}/", each[1]), attempts))
    assert sorted(answer.status_code for answer in answers) == [204] * 2 + [409] * 38
    client.outcome(draft)
    wait_for(lambda: [run["state"] for run in owner.api("GET", f"drafts/{draft}/")["runs"]] == ["succeeded"])
    assert len(starts(client)) == 1


@pytest.mark.parametrize("victim", ["broker", "server"])
def test_kill_9_at_each_step_never_gives_two_runs(own_server, new_person, new_machine, connect_agent, victim):
    server = own_server(**SHARED)
    owner = new_person(server.url).found("Platform")
    owner.keep("prod-db", SECRET)
    laptop = owner.link(new_machine(server.url))
    client = connect_agent(laptop)

    def crash(pid):
        if victim == "server":
            server.kill()
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)
            server.start()
        else:
            os.kill(pid, signal.SIGKILL)
            wait_for(lambda: not is_running(pid))
            with suppress(RefusedError):
                client("terminal_list")
            client._terminal = None

    outcomes = {}
    for step in ("pending", "approved but not collected", "running", "over"):
        for name in ("count", "go"):
            (client.home / name).unlink(missing_ok=True)
        draft, pid = client.ask(*COUNTING, credential_slots=[slot()]), laptop.broker_pid
        decision = owner.decision(draft)
        if step == "approved but not collected":
            os.kill(pid, signal.SIGSTOP)
        if step != "pending":
            owner.api("PUT", f"drafts/{draft}/", **decision)
        if step in ("running", "over"):
            wait_for(lambda: starts(client))
        if step == "over":
            (client.home / "go").touch()
            client.outcome(draft)
        crash(pid)
        owner.request("PUT", f"/api/v1/drafts/{draft}/", decision)
        decided = client.decided(draft)
        (client.home / "go").touch()
        run_state = decided["run_id"] and client.output(decided["run_id"])[0]["state"]
        reported = [run_state] * bool(run_state)
        wait_for(
            lambda d=draft, r=reported: (
                not (row := owner.api("GET", f"drafts/{d}/"))["is_open"]
                and [each["state"] for each in row["runs"]] == r
            )
        )
        outcomes[step] = (run_state or decided["state"], len(starts(client)))
        assert not any(is_running(int(each)) for each in starts(client))
    lost = [("expired", 0), ("expired", 0), ("interrupted", 1), ("succeeded", 1)]
    assert list(outcomes.values()) == (lost if victim == "broker" else [("succeeded", 1)] * 4)
    assert server.sql("SELECT * FROM approvals_release") == []


def test_neither_the_server_nor_the_machine_nor_too_few_people_can_approve(
    server, owner, teammate, laptop, connect_agent
):
    credential = owner.keep("prod-db", SECRET, [owner, teammate], quorum=2)
    client = connect_agent(laptop)
    draft, other = (client.ask(*COUNTING, credential_slots=[slot()]) for _ in range(2))
    honest, machine = (
        owner.decision(draft),
        Identity.load(json.loads((laptop.home / "account/machine.json").read_text())["identity"]),
    )
    as_teammate = claims(honest["statement"]) | {"user": teammate.name}
    false = [honest["statement"]] * 2 + [machine.sign("decision", **as_teammate), teammate.decision(other)["statement"]]
    row = draft.replace("-", "")
    for number, statement in enumerate(false):
        server.sql(
            'INSERT INTO approvals_decision (draft_id, "user", approves, statement) VALUES (?, ?, true, ?)',
            row,
            number,
            statement,
        )
    release = (row, credential.replace("-", ""), honest["releases"][credential])
    server.sql("INSERT INTO approvals_release (draft_id, credential_id, statement) VALUES (?, ?, ?)", *release)
    server.sql("UPDATE approvals_draft SET state = 'approved' WHERE id = ?", row)
    with pytest.raises(RefusedError, match=r"^approval_pending"):
        client("create_run", approval_id=draft, idempotency_key="asks the server first")
    assert starts(client) == []
