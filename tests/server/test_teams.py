import io
from dataclasses import replace
from datetime import timedelta

import pytest
from allauth.mfa.models import Authenticator
from django.core.management import call_command
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import resolve
from django.utils import timezone

from accounts import tasks
from accounts.actions.users import issue_setup_token
from accounts.api.policies import Throttle
from accounts.models import AuditEvent, Invitation, LinkRequest, Machine, Team, User
from sessions_app.actions.hosting import register_session
from sessions_app.models import KeyGrant, Session, Share
from shellboard.protocol.keys import SessionKeys, session_id_of
from shellboard.protocol.lockbox import handle_of
from shellboard.protocol.packets import Access, HostHello, Status
from tests.rig.people import PASSWORD
from tests.server.conftest import Host, Local
from tests.server.test_access import table


def refused(text):
    return pytest.raises(AssertionError, match=text)


def sign_up(name, ticket=None):
    person = Local()
    if ticket:
        person.request("POST", "/api/v1/tickets/", {"handle": ticket})
    person.client.post("/accounts/signup/", {"username": name, "password1": PASSWORD, "password2": PASSWORD})
    return User.objects.filter(username=name).first()


def sign_in_afresh(person):
    person.user.set_password(PASSWORD)
    person.user.save()
    person.client.logout()
    assert (
        person.client.post("/accounts/login/", {"login": f" {person.name.upper()} ", "password": PASSWORD}).url == "/"
    )


def test_only_the_set_up_link_claims_the_server_and_only_once(db):
    stale, token = issue_setup_token(), issue_setup_token()
    assert not any([sign_up("first"), sign_up("second", "0" * 32), sign_up("third", stale)])
    assert sign_up("operator", token).is_superuser
    assert not sign_up("late", token)
    assert issue_setup_token() is None


def test_open_sign_up_makes_no_operator(db, settings):
    settings.OPEN_SIGNUP = True
    issue_setup_token()
    assert not sign_up("first").is_superuser


def test_an_invitation_makes_one_account_and_only_in_time(cast):
    secret, _ = cast.admin.invite()
    assert not sign_up("invited", handle_of(secret, "invitation")).is_superuser
    assert not sign_up("second", handle_of(secret, "invitation"))
    with refused("has been used"):
        cast.outsider.accept(secret)
    secret, _ = cast.admin.invite()
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert not sign_up("late", handle_of(secret, "invitation"))


def test_a_person_can_be_in_several_teams_with_a_role_in_each(cast):
    cast.outsider.add(cast.admin, "viewer")
    assert [(row["name"], row["role"]) for row in cast.admin.rows("teams/")] == [
        ("Elsewhere", "viewer"),
        ("Platform", "admin"),
    ]
    assert {row["team"] for row in cast.admin.rows("audit/")} == {cast.team}


def test_only_the_owner_hands_a_team_over_and_an_owner_cannot_be_removed(cast):
    with refused("Only the team's owner"):
        cast.admin.set_role(cast.admin, "owner")
    with refused("hand it over first"):
        cast.admin.api("DELETE", f"teams/{cast.team}/members/owner/")
    cast.owner.set_role(cast.member, "owner")
    roles = {row["username"]: row["role"] for row in cast.owner.rows(f"teams/{cast.team}/members/")}
    assert roles == {name: member.role for name, member in cast.owner.roster().members.items()}
    assert (roles["owner"], roles["member"]) == ("admin", "owner")


def test_a_viewer_cannot_be_given_typing_or_a_session(cast):
    with refused("cannot type"):
        cast.owner.share(cast.session, cast.viewer, may_type=True)
    with refused("cannot own"):
        cast.owner.hand_over(cast.session, cast.viewer)


def test_a_reset_needs_a_fresh_sign_in_and_wipes_what_was_sealed_to_the_vault(cast):
    machine = Host().linked_by(cast.member)
    own = machine.start()
    cast.owner.share(cast.session, cast.member)
    report = {"epoch": 0, "counter": 0, "roster_length": 0, "consents": {}}
    cast.machine.api("PUT", f"host/sessions/{cast.session}/", grants={"member": "1.x.x"}, **report)
    assert KeyGrant.objects.exists()
    with refused("Sign in again"):
        cast.member.api("DELETE", "vault/")
    sign_in_afresh(cast.member)
    cast.member.api("DELETE", "vault/")
    assert machine.request("GET", "/api/v1/host/").status_code == 401
    assert not KeyGrant.objects.exists()
    assert not Share.objects.filter(user=cast.member.user)
    assert not Session.objects.filter(pk=own)
    cast.member.create_vault()
    with refused("not on the team's roster"):
        cast.owner.share(cast.session, cast.member)
    secret, invitation = cast.admin.invite(user="member")
    cast.member.accept(secret)
    cast.admin.set_role(cast.member, "member", invitation=invitation)
    cast.owner.share(cast.session, cast.member)


def test_deleting_an_account_takes_a_team_only_when_nobody_else_is_in_it(cast):
    for person in (cast.owner, cast.outsider, cast.viewer):
        sign_in_afresh(person)
        person.client.post("/accounts/delete/", {"username": person.name})
    assert set(User.objects.values_list("username", flat=True)) == {"owner", "admin", "member"}
    assert [team.name for team in Team.objects.all()] == ["Platform"]
    assert Session.objects.get().rotation_pending
    assert AuditEvent.objects.filter(action="account.deleted").count() == 2


def test_a_machines_token_is_stored_only_as_a_hash(cast):
    assert cast.machine.token not in str(list(Machine.objects.values()))
    assert (
        Local(token=Machine.objects.get(pk=cast.machine.id).token_hash).request("GET", "/api/v1/host/").status_code
        == 401
    )


def test_every_change_through_the_api_is_audited_with_its_actor(cast):
    cast.owner.consent(cast.session, "summaries")
    silent = set()
    for method, path, allowed, make_body in table(cast):
        for role in allowed & {"owner"} if method != "GET" else ():
            with transaction.atomic():
                last = AuditEvent.objects.latest("id").id
                response = cast.owner.request(method, path, make_body and make_body(cast.owner))
                actors = set(AuditEvent.objects.filter(id__gt=last).values_list("actor", flat=True))
                if response.status_code < 300 and actors != {role}:
                    silent.add(path)
                transaction.set_rollback(True)
    assert silent == {"/api/v1/tickets/", "/api/v1/links/"}  # they come before anyone is known


def test_the_board_makes_as_many_queries_for_1000_sessions_as_for_10(cast):
    def queries(total):
        for number in range(Session.objects.filter(team=cast.team).count(), total):
            Share.objects.create(session_id=cast.machine.start(f"job-{number}"), user=cast.member.user, may_type=True)
        with CaptureQueriesContext(connection) as captured:
            cast.owner.request("GET", "/")
            assert len(cast.owner.rows("sessions/?limit=1000")) == total
        return len(captured)

    assert queries(10) == queries(1000)


def test_lists_are_paginated_and_requests_are_throttled(cast, monkeypatch):
    page = cast.owner.api("GET", "audit/?limit=2&offset=1")
    assert (len(page["results"]), bool(page["next"]), bool(page["previous"])) == (2, True, True)
    monkeypatch.setitem(Throttle.THROTTLE_RATES, "machine", "3/min")
    responses = [cast.machine.request("GET", "/api/v1/host/") for _ in range(4)]
    assert [response.status_code for response in responses] == [200, 200, 200, 429]
    assert int(responses[-1]["Retry-After"]) > 0
    assert cast.far_machine.api("GET", "host/")


@pytest.mark.parametrize("body", [[], "text", {"statement": 5}, {"statement": "1.e30.AA"}, {"statement": "9.\0.é"}])
def test_a_garbled_body_is_refused_with_its_cause(cast, body):
    response = cast.owner.request("PUT", f"/api/v1/sessions/{cast.session}/consents/summaries/", body)
    assert response.status_code == 400
    assert response.json()


def test_the_openapi_document_is_valid_and_describes_every_operation(cast, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema")
    paths = cast.anonymous.request("GET", "/api/schema/?format=json").json()["paths"]
    operations = [operation for methods in paths.values() for operation in methods.values()]
    assert all(operation.get("description") for operation in operations)
    assert len(operations) == len(
        {(m, resolve(path.partition("?")[0]).route) for m, path, *_ in table(cast) if "/api/v1/" in path}
    )


def test_expiry_frees_only_what_is_out_of_date(cast):
    Host("stale"), cast.owner.invite()
    for model in (LinkRequest, Invitation):
        model.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    waiting, (_, invitation) = Host("waiting"), cast.owner.invite()
    tasks.expire()
    assert (LinkRequest.objects.get().pk, Invitation.objects.get().pk) == (waiting.id, invitation)


@pytest.mark.parametrize("how", ["withdraw", "remove the inviter"])
def test_someone_who_is_not_on_the_roster_has_no_admin_rights_and_goes_with_their_invitation(cast, how):
    newcomer, (secret, invitation) = Local("newcomer"), cast.admin.invite("admin")
    newcomer.accept(secret)
    assert newcomer.request("GET", "/admin/").status_code == 403
    route = f"invitations/{invitation}" if how == "withdraw" else "members/admin"
    cast.owner.api("DELETE", f"teams/{cast.team}/{route}/")
    assert newcomer.rows("teams/") == []


def test_an_invitation_for_a_member_leads_to_the_sign_in(cast):
    secret, _ = cast.admin.invite(user="member")
    ticket = cast.anonymous.api("POST", "tickets/", handle=handle_of(secret, "invitation"))
    assert (bool(ticket["offer"]), ticket["may_sign_up"]) == (True, False)


def test_the_operator_resets_a_lost_sign_in(cast):
    Authenticator.objects.create(user=cast.member.user, type="totp", data={})
    call_command("reset_sign_in", " Member", stdout=(output := io.StringIO()))
    assert cast.member.request("GET", "/api/v1/me/").status_code == 403
    login = {"login": "member", "password": output.getvalue().split()[-1]}
    assert cast.member.client.post("/accounts/login/", login).url == "/"
    assert AuditEvent.objects.filter(action="account.sign_in_reset", team=cast.team).exists()


def test_input_made_by_hand_is_refused(cast):
    client = cast.owner.client
    before_year_one = client.get("/admin/accounts/auditevent/?at__gte=0001-01-01T00:00:00%2B14:00")
    assert before_year_one.status_code == {"sqlite": 400, "postgresql": 200}[connection.vendor]  # which can store it
    assert client.post("/admin/accounts/membership/", {"action": "remove", "_selected_action": "x"}).status_code == 400
    assert client.post("/api/v1/teams/", "[" * 100_000, "application/json").status_code == 400


def test_a_shared_session_that_returns_after_its_removal_lets_nobody_in_before_new_keys(cast):
    keys = SessionKeys.generate(session_id_of(token := bytes(32)), writable=True)
    hello = HostHello(token, "bash", Access.of(keys), Status("online"), 3, cast.machine.token, was_shared=True)
    assert register_session(keys.session_id, HostHello.parse(hello.packet())).rotation_pending
    assert not register_session(keys.session_id, replace(hello, epoch=4, was_shared=False)).rotation_pending
