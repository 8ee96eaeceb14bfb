"""A real broker on a linked machine, following what people decide."""

import json

import psutil
import pytest

from accounts.sockets import RECHECK_SECONDS
from shellboard.protocol.identity import Identity, claims
from shellboard.protocol.lockbox import handle_of, lock
from shellboard.protocol.packets import Reason
from tests.conftest import SHARED
from tests.rig.people import Login
from tests.rig.stack import BASH, wait_for


def on_host(machine, session_id):
    return {kind for kind, granted in machine.json("permissions", session_id, "--json").items() if granted}


def test_login_whoami_and_logout(owner, machine, watch):
    assert machine.cli("whoami").returncode == 1
    session = machine.run(*BASH)
    owner.link(machine)
    assert f"laptop, is linked to {owner.name} in Platform" in machine.cli("whoami").stdout
    assert (machine.home / "account/machine.json").stat().st_mode & 0o077 == 0
    assert "logout" in machine.cli("login").stderr
    wait_for(lambda: owner.rows("sessions/"))
    assert owner.link_to(session["session_id"]) == session["share_url"]
    assert machine.cli("logout").returncode == 0
    assert owner.rows("machines/") == owner.rows("sessions/") == []
    assert watch(session["share_url"]).goodbye().reason in (Reason.WRONG_KEY, Reason.UNKNOWN_SESSION)
    wait_for(lambda: machine.row(session)["presence"] == "online")
    watch(machine.json("link", "--json", session["session_id"])["share_url"]).sees(r"\$")


def test_a_linked_machine_needs_no_setting_and_works_where_unlinked_ones_may_not(own_server, new_person, new_machine):
    server = own_server(SHELLBOARD_ALLOW_UNLINKED="false", **SHARED)
    machine = new_machine(server.url)
    assert "shellboard login" in machine.cli("run", "--", "sleep", "9").stderr
    new_person(server.url).found("Platform").link(machine)
    del machine.environment["SHELLBOARD_SERVER"]
    assert machine.run("sleep", "900")["share_url"].startswith(server.url)


def test_revoking_a_machine_closes_its_sockets_and_ends_no_process(owner, laptop, watch):
    session = laptop.run(*BASH, flags=("--summaries",))
    watcher = watch(session["share_url"]).joined()
    owner.api("DELETE", f"machines/{owner.rows('machines/')[0]['id']}/")
    assert watcher.goodbye()
    wait_for(lambda: "revoked" in (laptop.row(session)["server_problem"] or ""))
    assert laptop.row(session)["pid"]
    assert on_host(laptop, session["session_id"]) == set()
    assert "revoked" in laptop.cli("whoami").stdout
    owner.link(laptop, "again")
    wait_for(lambda: [row["machine"] for row in owner.rows("sessions/")] == ["again"])


@pytest.mark.parametrize("how", ["unshare", "remove", "demote"])
def test_losing_access_cuts_a_person_off_and_rotates_the_keys(owner, teammate, laptop, watch, how):
    session_id = laptop.run(*BASH)["session_id"]
    owner.share(session_id, teammate, may_type=True)
    link = teammate.link_to(session_id)
    by_board, by_link = watch(link, endpoint="member", additional_headers=teammate.cookie), watch(link)
    by_board.type("echo $((6 * 7))\r")
    by_link.sees("^42")
    if how == "unshare":
        owner.api("DELETE", f"sessions/{session_id}/shares/{teammate.name}/")
    elif how == "remove":
        owner.api("DELETE", f"teams/{owner.team}/members/{teammate.name}/")
    else:
        owner.set_role(teammate, "viewer")
    assert by_board.goodbye().reason in (Reason.NO_ACCESS, Reason.ROTATING)
    assert by_link.goodbye().reason == Reason.ROTATING
    watch(owner.link_to(session_id, past=link)).sees("^42")
    assert watch(link).goodbye().reason == Reason.WRONG_KEY
    assert teammate.rows("sessions/") == []


def test_a_view_share_holds_no_write_secret(owner, teammate, laptop):
    session = laptop.run(*BASH)
    owner.share(session["session_id"], teammate)
    assert teammate.link_to(session["session_id"]) == session["view_url"]


def test_signing_out_closes_a_persons_sockets(owner, laptop, watch):
    link = owner.link_to(laptop.run(*BASH)["session_id"])
    watcher = watch(link, endpoint="member", additional_headers=owner.cookie).joined()
    owner.post_form("/accounts/logout/")
    assert watcher.goodbye().reason == Reason.NO_ACCESS


def test_a_handover_ends_the_old_owners_keys_shares_and_consents(owner, teammate, laptop):
    session = laptop.run(*BASH, flags=("--summaries",))
    session_id = session["session_id"]
    owner.hand_over(session_id, teammate)
    assert "~" in teammate.link_to(session_id, past=session["share_url"])
    assert owner.rows("sessions/") == []
    assert on_host(laptop, session_id) == teammate.granted(session_id) == set()
    assert "handed over" in laptop.cli("permissions", session_id, "--summaries=true").stderr
    teammate.consent(session_id, "agent_access")
    wait_for(lambda: on_host(laptop, session_id) == {"agent_access"})


def test_consents_are_off_at_first_independent_and_known_to_both_ends(owner, laptop):
    session_id = laptop.run(*BASH)["session_id"]
    assert on_host(laptop, session_id) == owner.granted(session_id) == set()
    laptop.cli("permissions", session_id[:5], "--daily-briefing= TRUE")
    wait_for(lambda: owner.granted(session_id) == {"daily_briefing"})
    owner.consent(session_id, "agent_access")
    wait_for(lambda: laptop.row({"session_id": session_id})["consents"]["agent_access"])
    owner.api("DELETE", f"sessions/{session_id}/consents/daily_briefing/")
    wait_for(lambda: on_host(laptop, session_id) == {"agent_access"})
    owner.api("PUT", f"sessions/{session_id}/", name="renamed")
    wait_for(lambda: laptop.row({"session_id": session_id})["name"] == "renamed")


def test_a_machine_can_start_sessions_with_summaries_on_unless_its_team_forbids_them(owner, laptop):
    laptop.cli("permissions", "--default", "--summaries=true")
    session_id = laptop.run(*BASH)["session_id"]
    wait_for(lambda: owner.granted(session_id) == {"summaries"})
    owner.post_form(
        f"/admin/accounts/team/{owner.team}/change/", name="Platform", retention_hours=24, forbid_summaries="on"
    )
    wait_for(lambda: on_host(laptop, session_id) == set())
    assert "forbids" in laptop.cli("permissions", session_id, "--summaries=true").stderr
    later = laptop.run(*BASH)["session_id"]
    wait_for(lambda: on_host(laptop, later) == owner.granted(later) == set())


def test_what_was_decided_while_the_host_was_away_holds_when_it_returns(owner, teammate, laptop, watch):
    session = laptop.run(*BASH, flags=("--summaries",))
    session_id = session["session_id"]
    owner.share(session_id, teammate)
    old = teammate.link_to(session_id)
    broker = psutil.Process(laptop.broker_pid)
    broker.suspend()
    try:
        wait_for(lambda: owner.session(session_id)["presence"] == "offline")
        owner.api("DELETE", f"sessions/{session_id}/consents/summaries/")
        owner.api("DELETE", f"sessions/{session_id}/shares/{teammate.name}/")
        assert owner.session(session_id)["rotation_pending"]
        assert watch(old).goodbye().reason == Reason.ROTATING
    finally:
        broker.resume()
    owner.link_to(session_id, past=session["share_url"])
    assert (on_host(laptop, session_id), owner.session(session_id)["rotation_pending"]) == (set(), False)


def in_step(owner, machine, session_id, name):
    """The host has read all that the database said before."""
    owner.api("PUT", f"sessions/{session_id}/", name=name)
    wait_for(lambda: machine.row({"session_id": session_id})["name"] == name)


def test_a_server_cannot_grant_a_consent_or_bring_a_revoked_one_back(server, owner, laptop):
    session_id = laptop.run(*BASH)["session_id"]
    owner.consent(session_id, "agent_access")
    [(revoked,)] = server.sql("SELECT statement FROM sessions_app_consent WHERE session_id = ? AND granted", session_id)
    wait_for(lambda: on_host(laptop, session_id))
    owner.api("DELETE", f"sessions/{session_id}/consents/agent_access/")
    wait_for(lambda: not on_host(laptop, session_id))
    forged = Identity.generate().sign("consent", session=session_id, kind="agent_access", counter=2**50)
    elsewhere = owner.vault.sign("consent", session="a" * 20, kind="agent_access", counter=2**50)
    for number, statement in enumerate(("", revoked, forged, elsewhere)):
        server.sql(
            "UPDATE sessions_app_consent SET granted = true, statement = ? WHERE session_id = ?", statement, session_id
        )
        in_step(owner, laptop, session_id, f"try {number}")
        assert on_host(laptop, session_id) == set()


def test_a_machine_seals_nothing_to_a_teammate_key_that_the_server_swapped_in(server, owner, teammate, laptop):
    session_id = laptop.run(*BASH)["session_id"]
    teammate.vault = Identity.generate()
    user = "(SELECT id FROM accounts_user WHERE username = ?)"
    server.sql(f"UPDATE accounts_vault SET keys = ? WHERE user_id = {user}", teammate.vault.keys, teammate.name)
    forged = teammate.entry(teammate, "admin")
    team = owner.team.replace("-", "")
    server.sql("INSERT INTO accounts_rosterentry (team_id, number, statement) VALUES (?, 3, ?)", team, forged)
    owner.share(session_id, teammate)  # as if the owner had been fooled too
    in_step(owner, laptop, session_id, "first")
    in_step(owner, laptop, session_id, "second")
    grants = server.sql("SELECT statement FROM sessions_app_keygrant WHERE session_id = ?", session_id)
    assert [claims(statement)["user"] for (statement,) in grants] == [owner.name]
    assert "Refused the server's roster" in laptop.broker_log


def test_login_refuses_a_vault_key_that_the_server_swapped_in(owner, machine):
    login, false = Login(machine), Identity.generate()
    pins = {"user": owner.name, "keys": false.keys, "team": owner.team, "root": false.keys, "team_name": "Platform"}
    approval = owner.approval(login.secret) | {"answer": lock(b"the server's guess", "link-answer", **pins)}
    owner.api("PUT", f"links/{handle_of(login.secret, 'link')}/", **approval)
    assert login.finish() == 1
    assert "Do not trust this server" in login.errors
    assert json.loads(machine.cli("whoami", "--json").stdout)["standing"] == "unlinked"


def test_whoever_links_a_machine_next_does_not_inherit_its_terminals(owner, laptop, new_person):
    laptop.run(*BASH, flags=("--name", "before"))
    laptop.cli("logout")
    stranger = new_person().found("Elsewhere")
    stranger.link(laptop).run(*BASH, flags=("--name", "after"))
    wait_for(lambda: {row["presence"] for row in laptop.json("list", "--json")} == {"online"})
    assert [row["name"] for row in stranger.rows("sessions/")] == ["after"]


def test_a_grant_that_the_server_held_back_does_not_undo_a_later_no_on_the_machine(server, owner, laptop):
    session_id = laptop.run(*BASH)["session_id"]
    held = owner.grant("consent", session_id, kind="summaries", counter=2**52)
    laptop.cli("permissions", session_id, "--summaries=false")
    server.sql("UPDATE sessions_app_consent SET granted = true, statement = ? WHERE session_id = ?", held, session_id)
    in_step(owner, laptop, session_id, "later")
    assert on_host(laptop, session_id) == set()
    wait_for(lambda: not owner.granted(session_id))
    owner.consent(session_id, "summaries")
    wait_for(lambda: on_host(laptop, session_id) == {"summaries"})


@pytest.mark.timeout(300)
def test_an_old_socket_still_works_and_brings_a_revocation_whose_hint_was_lost(server, owner, laptop, watch):
    """Nothing here expires as a channel layer's groups do. The one thing that comes with age is the minute's check."""
    session = laptop.run(*BASH, flags=("--summaries",))
    wait_for(lambda: owner.granted(session["session_id"]) == {"summaries"})
    link = owner.link_to(session["session_id"])
    watcher = watch(link, endpoint="member", additional_headers=owner.cookie).joined()
    server.sql("UPDATE sessions_app_consent SET granted = false WHERE session_id = ?", session["session_id"])
    wait_for(lambda: not laptop.row(session)["consents"]["summaries"], seconds=2 * RECHECK_SECONDS, pause=2)
    watcher.type("echo $((6 * 7))x\r")
    watcher.sees("^42x")
