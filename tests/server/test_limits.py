"""The server's part of docs/limits.md. A count is lowered to nothing, so that the next one is refused."""

import asyncio
import importlib
import json
import re
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from accounts import rates
from accounts.actions.subscriptions import notify
from accounts.api.policies import Throttle
from accounts.hints import MAX_SOCKETS
from accounts.models import PushSubscription
from sessions_app import hub
from sessions_app.turns import MOST_AHEAD, FairHost
from shellboard.protocol import ProtocolError
from shellboard.protocol.packets import VERSION, Goodbye, Packet, Reason, packet
from shellboard.protocol.window import ACK_EVERY
from tests.rig.stack import ROOT, complete
from tests.server.conftest import Host


def save_program(cast):
    draft, program = cast.machine.ask(cast.owner, [cast.owner]), str(uuid.uuid4())
    statement = cast.owner.vault.sign("program", program=program, machine=cast.machine.id, by="owner", name="x")
    cast.owner.api("PUT", f"programs/{program}/", draft=draft, statement=statement)


COUNTS = {
    "accounts.actions.invitations.MAX_OPEN": lambda cast: cast.owner.invite(),
    "accounts.actions.machines.MAX_MACHINES": lambda cast: Host().linked_by(cast.owner),
    "accounts.actions.teams.MAX_TEAMS_OWNED": lambda cast: cast.owner.found("Another"),
    "approvals.actions.credentials.MAX_CREDENTIALS": lambda cast: cast.owner.keep("x", "value"),
    "approvals.actions.credentials.MAX_APPROVERS": lambda cast: cast.owner.keep("x", "value"),
    "approvals.actions.credentials.MAX_PROGRAMS": save_program,
    "approvals.actions.drafts.MAX_PENDING": lambda cast: cast.machine.ask(cast.owner, [cast.owner]),
    "sessions_app.actions.hosting.MAX_LIVE_SESSIONS": lambda cast: cast.machine.start(),
    "sessions_app.actions.hosting.MAX_LIVE_ON_MACHINE": lambda cast: cast.machine.start(),
    "sessions_app.actions.sharing.MAX_SHARES": lambda cast: cast.owner.share(cast.session, cast.member),
    "sessions_app.actions.sharing.MAX_HANDOVERS": lambda cast: cast.owner.hand_over(cast.session, cast.member),
}


@pytest.mark.parametrize("limit", COUNTS)
def test_one_too_many_is_refused_with_the_number(cast, monkeypatch, limit):
    module, _, name = limit.rpartition(".")
    assert re.search(rf"\b{getattr(importlib.import_module(module), name):,}\b", (ROOT / "docs/limits.md").read_text())
    monkeypatch.setattr(limit, 0)
    with pytest.raises((AssertionError, Goodbye), match=r" 0 \w+.*(limit|at most|first)|0 invitations|0 drafts"):
        COUNTS[limit](cast)


def test_one_tenants_rate_does_not_use_up_anothers(cast, monkeypatch):
    monkeypatch.setattr(Throttle, "THROTTLE_RATES", {"person": "100/day", "machine": "100/day"})
    for greedy, other, route in ((cast.owner, cast.outsider, "me/"), (cast.machine, cast.far_machine, "host/")):
        *_, last = (greedy.request("GET", f"/api/v1/{route}") for _ in range(101))
        assert (last.status_code, "Retry-After" in last.headers) == (429, True)
        other.api("GET", route)


@pytest.mark.parametrize(
    ("size", "status", "said"),
    [(70_000, 400, "65536 characters"), (settings.DATA_UPLOAD_MAX_MEMORY_SIZE, 413, "16 MiB")],
)
def test_too_large_a_statement_or_request_is_refused(cast, size, status, said):
    response = cast.owner.request("POST", f"/api/v1/teams/{cast.team}/roster/", {"entry": "x" * size})
    assert (response.status_code, said in response.text) == (status, True), response.text[:200]


@pytest.mark.parametrize(
    ("version", "older"), [(VERSION + 1, "the server"), (VERSION - 1, "Shellboard on this machine")]
)
def test_different_protocol_versions_say_which_to_upgrade(server, version, older):
    with connect(f"ws://localhost:{server.port}/ws/sessions/{'a' * 20}/host", proxy=None) as host:
        host.send(bytes([Packet.HELLO]) + json.dumps({"version": version}).encode())
        assert f"Upgrade {older}." in str(Goodbye.parse(host.recv()))


def test_the_oldest_browser_gives_way_to_the_twenty_first(cast):
    endpoints = [f"https://fcm.googleapis.com/{number}" for number in range(21)]
    for endpoint in endpoints:
        cast.owner.api("PUT", "push/", **cast.owner.subscription(endpoint))
    assert {each.endpoint for each in PushSubscription.objects.all()} == set(endpoints[1:])


def test_one_persons_sockets_do_not_use_up_anothers(server, owner, teammate, laptop, watch, cleanup):
    def hints_of(person):
        url = f"ws://localhost:{server.port}/ws/hints"
        socket = connect(url, proxy=None, additional_headers=person.cookie, close_timeout=0).__enter__()
        cleanup(socket.close)
        return socket

    link = owner.link_to(laptop.run("sleep", "900")["session_id"])
    for _ in range(MAX_SOCKETS):
        hints_of(owner)
    with pytest.raises(ConnectionClosed, match="4429"):
        hints_of(owner).recv()
    goodbye = watch(link, endpoint="member", additional_headers=owner.cookie).goodbye()
    assert (goodbye.reason, "Close some" in str(goodbye)) == (Reason.FULL, True)
    assert hints_of(teammate).ping().wait()


def test_a_socket_that_says_no_hello_is_closed(server):
    url = f"ws://localhost:{server.port}/ws/sessions/{'a' * 20}/viewer"
    with connect(url, proxy=None) as silent, pytest.raises(ConnectionClosed):
        silent.recv()


def test_a_team_with_many_floods_gets_no_more_turns_than_a_team_with_one():
    served, acknowledgement = [], packet(Packet.ACK, bytes(16))

    def host_of(team):
        async def send(_event):
            served.append(team)

        return FairHost(hub.Socket(send), team)

    async def flood():
        modest = host_of("modest")
        for host in [*(host_of("greedy") for _ in range(50)), modest, modest, modest]:
            host.send(acknowledgement)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        for _ in range(MOST_AHEAD // ACK_EVERY):
            modest.send(acknowledgement)
        with pytest.raises(ProtocolError, match="32 MiB more than its window"):
            modest.send(acknowledgement)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    complete(flood())
    assert served[:53] == ["greedy", "modest"] * 3 + ["greedy"] * 47


def test_events_that_come_together_are_all_counted():
    name = uuid.uuid4().hex
    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(lambda _: rates.is_within(name, 500, 3600), range(2000))) == 500


def test_pushes_beyond_a_persons_rate_are_not_queued(cast, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks() as queued:
        for person in [cast.owner] * 40 + [cast.member]:
            notify(person.user.pk, "A title", "", "")
    assert len(queued) == 31


def test_too_many_sign_ups_get_a_page_that_says_what_to_do(cast, settings):
    settings.OPEN_SIGNUP = True
    *_, last = (cast.anonymous.client.post("/accounts/signup/") for _ in range(21))
    assert (last.status_code, "Wait a minute" in last.text) == (429, True)
