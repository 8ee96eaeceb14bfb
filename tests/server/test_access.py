"""Who may do what. A new URL, method, admin page or socket fails here until it is in a table."""

import json
import re
import uuid
from contextlib import suppress

from django.db import transaction
from django.urls import URLResolver, get_resolver, resolve
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from accounts.models import Team
from sessions_app.routing import socket_patterns
from shellboard.protocol.keys import new_secret
from shellboard.protocol.links import parse_link
from shellboard.protocol.lockbox import handle_of
from shellboard.protocol.packets import Packet, ViewerHello
from tests.server.conftest import Host, Local

ROLES = ("anonymous", "outsider", "viewer", "member", "admin", "owner", "machine")
ANYONE = set(ROLES)
SIGNED_IN = ANYONE - {"anonymous", "machine"}
TEAM = SIGNED_IN - {"outsider"}
ADMINS = {"admin", "owner"}
ANY_ADMIN = ADMINS | {"outsider"}  # who owns a team of their own, and sees only that
OWNER = {"owner"}
READERS = {"owner", "viewer"}  # the session is the owner's, and is shared with the viewer
APPROVERS = {"owner", "member"}  # of the credential; the owner is also the requester
MACHINE = {"machine"}
NOBODY = set()


def table(cast):
    """Rows of (method, path, who is let in, the body as a function of who asks)."""
    team, session = f"/api/v1/teams/{cast.team}", f"/api/v1/sessions/{cast.session}"
    waiting, (secret, invitation), over = Host("new"), cast.owner.invite(), cast.machine.start("over", "ended")
    member = {"user": "member", "keys": cast.member.vault.keys}
    credential = cast.owner.keep("shared", "value", [cast.owner, cast.member], self_approval=False)
    draft, ran = (cast.machine.ask(cast.owner, [cast.owner, cast.member], [credential]) for _ in range(2))
    cast.machine.report(ran, run := str(uuid.uuid4()))
    saved, new = str(uuid.uuid4()), str(uuid.uuid4())

    def program(who, program_id=new):
        fields = {"program": program_id, "machine": cast.machine.id, "by": who.name, "name": program_id}
        return {"draft": draft, "statement": who.vault.sign("program", **fields)}

    cast.owner.api("PUT", f"programs/{saved}/", **program(cast.owner, saved))
    far_team = cast.outsider.team

    def signed(purpose, **fields):
        return lambda who: {"statement": who.grant(purpose, cast.session, **fields)}

    report = {"epoch": 0, "counter": 0, "roster_length": 0, "grants": {}, "consents": {}}
    pages = {
        "/healthz": ANYONE,
        "/manifest.webmanifest": ANYONE,
        "/worker.js": ANYONE,
        "/briefing/": SIGNED_IN,
        "/api/v1/push/": SIGNED_IN,
        **dict.fromkeys(["/approvals/", "/credentials/"], SIGNED_IN),
        **{f"/api/v1/{route}/": SIGNED_IN for route in ("credentials", "drafts", "drafts/waiting", "programs")},
        f"/api/v1/credentials/{credential}/": TEAM - {"viewer"},
        f"/api/v1/drafts/{draft}/": APPROVERS,
        f"/api/v1/drafts/{ran}/runs/{run}/": APPROVERS,
        "/api/v1/host/catalog/": MACHINE,
        "/readyz": ANYONE,
        "/metrics": NOBODY,
        "/setup": ANYONE,
        f"/s/{cast.session}": ANYONE,
        "/api/schema/": ANYONE,
        "/accounts/login/": ANYONE,
        "/accounts/signup/": ANYONE,
        "/accounts/inactive/": ANYONE,
        "/accounts/2fa/authenticate/": NOBODY,  # only between the password and the second factor
        **dict.fromkeys(["/", "/welcome/", "/vault/", "/machines/", "/teams/", "/accounts/delete/"], SIGNED_IN),
        **{
            f"/accounts/{page}/": SIGNED_IN
            for page in ("logout", "reauthenticate", "password/change", "password/set", "2fa", "2fa/reauthenticate")
        },
        **{
            f"/accounts/2fa/{page}/": SIGNED_IN
            for page in ("totp/activate", "recovery-codes/generate", "webauthn", "webauthn/add")
        },
        "/accounts/2fa/webauthn/reauthenticate/": SIGNED_IN,
        "/accounts/2fa/webauthn/login/": SIGNED_IN,  # it takes only a POST; a GET leads home or to the sign-in
        **{  # nobody in the cast has these factors
            f"/accounts/2fa/{page}/": NOBODY
            for page in ("totp/deactivate", "recovery-codes", "recovery-codes/download")
        },
        "/accounts/2fa/webauthn/keys/1/remove/": SIGNED_IN,  # who are asked for their password first
        "/accounts/2fa/webauthn/keys/1/edit/": SIGNED_IN,
        f"/teams/{cast.team}/": TEAM,
        f"/sessions/{cast.session}/": READERS,
        **dict.fromkeys(["/admin/", "/admin/jsi18n/", "/admin/accounts/", "/admin/sessions_app/"], ANY_ADMIN),
        **{
            f"/admin/{page}/": ANY_ADMIN
            for app, models in {
                "accounts": ("team", "membership", "invitation", "machine", "auditevent"),
                "approvals": ("credential", "draft"),
                "sessions_app": ("session", "consent"),
            }.items()
            for page in (f"{app}/{model}" for model in models)
        },
        f"/admin/accounts/team/{cast.team}/change/": ADMINS,
        f"/admin/accounts/team/{far_team}/change/": {"outsider"},
        "/admin/login/": NOBODY,
        "/admin/accounts/user/": NOBODY,
        "/api/v1/me/": SIGNED_IN,
        "/api/v1/teams/": SIGNED_IN,
        f"{team}/roster/": TEAM,
        f"{team}/members/": TEAM,
        f"{team}/invitations/": ADMINS,
        f"/api/v1/links/{waiting.id}/": SIGNED_IN,
        "/api/v1/machines/": SIGNED_IN,
        "/api/v1/host/": MACHINE,
        "/api/v1/audit/": SIGNED_IN,
        "/api/v1/sessions/": SIGNED_IN,
        f"{session}/": READERS,
    }

    def in_team(make):
        """An outsider signs as if for this team."""

        def body(who):
            own, who.team = who.team, cast.team
            try:
                return make(who)
            finally:
                who.team = own

        return body

    def next_entry(who):
        roster = cast.owner.roster()
        place = {"team": cast.team, "number": roster.length + 1, "after": roster.head}
        return {"entry": who.vault.sign("roster", **place, by=who.name, role="admin", **member)}

    def founding(who, team_id):
        founder = {"by": who.name, "user": who.name, "keys": who.vault.keys, "role": "owner"}
        entry = who.vault.sign("roster", team=team_id, number=1, after="", **founder)
        return {"entry": entry, "pin": who.vault.sign("team", team=team_id, root=who.vault.keys)}

    def acceptance(who):
        pin = who.vault.sign("team", team=cast.team, root=cast.owner.root)
        return {"handle": handle_of(secret, "invitation"), "answer": "1.x.x", "pin": pin}

    def wraps(who):
        return {"keys": who.vault.keys, "wraps": who.vault.sign("vault", user=who.name, number=2)}

    new_team = str(uuid.uuid4())
    return [
        *(("GET", path, allowed, None) for path, allowed in pages.items()),
        ("POST", "/api/v1/vault/", SIGNED_IN, wraps),
        ("PUT", "/api/v1/vault/", SIGNED_IN, wraps),
        ("DELETE", "/api/v1/vault/", NOBODY, None),  # nobody in the cast has just signed in
        (
            "POST",
            "/api/v1/teams/",
            SIGNED_IN,
            lambda who: {"team_id": new_team, "name": "x", **founding(who, new_team)},
        ),
        ("POST", f"{team}/roster/", ADMINS, next_entry),
        ("PUT", f"{team}/roster/", OWNER, lambda who: founding(who, cast.team)),
        ("DELETE", f"{team}/members/member/", ADMINS | {"member"}, None),
        ("POST", f"{team}/invitations/", ADMINS, in_team(lambda who: who.invitation()[2])),
        ("DELETE", f"{team}/invitations/{invitation}/", ADMINS, None),
        ("POST", "/api/v1/tickets/", ANYONE, lambda who: {"handle": handle_of(secret, "invitation")}),
        ("POST", "/api/v1/acceptances/", SIGNED_IN, acceptance),
        ("POST", "/api/v1/links/", ANYONE, lambda who: {"handle": "0" * 32, "token_hash": "0" * 64, "offer": "x"}),
        ("PUT", f"/api/v1/links/{waiting.id}/", TEAM - {"viewer"}, in_team(lambda who: who.approval(waiting.secret))),
        ("DELETE", f"/api/v1/machines/{cast.machine.id}/", OWNER, None),
        ("PUT", "/api/v1/push/", SIGNED_IN, lambda who: who.subscription("https://fcm.googleapis.com/x")),
        ("DELETE", "/api/v1/push/?endpoint=https://fcm.googleapis.com/x", SIGNED_IN, None),
        (
            "PUT",
            f"/api/v1/host/sessions/{cast.session}/envelope/",
            MACHINE,
            lambda who: cast.machine.envelope(cast.session, cast.owner),
        ),
        (
            "PUT",
            f"/api/v1/credentials/{new}/",
            TEAM - {"viewer"},
            in_team(lambda who: who.credential("new", "value", None, new)[1]),
        ),
        (
            "PUT",
            f"/api/v1/credentials/{credential}/",
            APPROVERS,
            in_team(lambda who: who.credential("x", "value", None, credential, 2)[1]),
        ),
        ("DELETE", f"/api/v1/credentials/{credential}/", APPROVERS | ADMINS, None),
        ("PUT", f"/api/v1/drafts/{draft}/", {"member"}, lambda who: cast.member.decision(draft)),
        ("DELETE", f"/api/v1/drafts/{draft}/", APPROVERS, None),
        ("PUT", f"/api/v1/programs/{new}/", OWNER, program),
        ("DELETE", f"/api/v1/programs/{saved}/", ADMINS, None),
        ("POST", "/api/v1/host/drafts/", MACHINE, lambda who: cast.machine.draft(cast.owner, [cast.owner])[1]),
        ("PUT", f"/api/v1/host/drafts/{draft}/", MACHINE, lambda who: {"state": "pending", "run": None}),
        ("POST", f"/api/v1/host/sessions/{cast.session}/ticket/", MACHINE, lambda who: {"enclave": "0" * 64}),
        ("DELETE", "/api/v1/host/", MACHINE, None),
        ("DELETE", "/api/v1/sessions/", SIGNED_IN, None),
        ("PUT", f"{session}/", OWNER, lambda who: {"name": "renamed"}),
        ("DELETE", f"/api/v1/sessions/{over}/", OWNER, None),
        ("PUT", f"{session}/shares/member/", OWNER, signed("share", may_type=True, **member)),
        ("DELETE", f"{session}/shares/viewer/", READERS, None),
        ("PUT", f"{session}/owner/member/", OWNER, signed("handover", **member)),
        ("PUT", f"{session}/consents/summaries/", OWNER, signed("consent", kind="summaries")),
        ("DELETE", f"{session}/consents/summaries/", OWNER, None),
        ("PUT", f"/api/v1/host/sessions/{cast.session}/", MACHINE, lambda who: report),
        ("PUT", f"/api/v1/host/sessions/{cast.far_session}/", NOBODY, lambda who: report),
    ]


def is_let_in(response, path):
    """409 is an answer to someone who had the right to ask."""
    assert response.status_code < 500
    assert response.status_code not in (400, 405, 429), response.content
    if response.status_code == 302:
        return "/accounts/login/" not in response["Location"] and not (
            path.startswith("/admin/") or "2fa/authe" in path
        )
    return response.status_code not in (401, 403, 404)


def test_each_role_reaches_exactly_what_the_table_says(cast):
    wrong = []
    for method, path, allowed, make_body in table(cast):
        for role in ROLES:
            who = getattr(cast, role)
            with transaction.atomic():
                # Those with no vault send the owner's own valid request.
                body = make_body and make_body(who if who.vault else cast.owner)
                if is_let_in(response := who.request(method, path, body), path) != (role in allowed):
                    wrong.append(f"{role}: {method} {path} gave {response.status_code}")
                transaction.set_rollback(True)
    assert not wrong, "\n".join(wrong)


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern).removeprefix("^")
        yield from (
            routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [(route, pattern.callback)]
        )


def test_every_url_and_api_method_is_in_the_table(cast):
    tried = {(method, resolve(path.partition("?")[0]).route.removeprefix("^")) for method, path, *_ in table(cast)}
    offered = set()
    for route, view in routes(get_resolver().url_patterns):
        methods = [m for m in ("get", "post", "put", "patch", "delete") if hasattr(getattr(view, "cls", None), m)]
        offered |= {(method.upper(), route) for method in methods or ["get"]}
    assert offered == tried


def test_a_superuser_sees_metadata_but_reaches_no_session(cast):
    operator = Local("operator", is_superuser=True)
    assert b"elsewhere-session" in operator.request("GET", "/admin/sessions_app/session/").content
    for method, path, allowed, make_body in table(cast):
        if cast.session in path and allowed != ANYONE:
            assert operator.request(method, path, make_body and make_body(operator)).status_code in (401, 404)


def test_a_change_needs_the_csrf_token(cast):
    cast.owner.client.handler.enforce_csrf_checks = True
    assert cast.owner.request("PUT", f"/api/v1/sessions/{cast.session}/", {"name": "x"}).status_code == 403
    assert cast.owner.client.post(f"/admin/accounts/team/{cast.team}/change/", {"name": "x"}).status_code == 403
    assert Team.objects.get(pk=cast.team).name == "Platform"


SOCKETS = {
    "ws/hints": SIGNED_IN,
    "ws/sessions/ID/member": READERS,
    "ws/sessions/ID/viewer": ANYONE,  # who has the link's key, as all do here
    "ws/sessions/ID/host": NOBODY,  # it takes the token that the broker made, and no role has that
    "ws/host": MACHINE,
    "ws/other": NOBODY,
}


def test_every_socket_is_in_the_table():
    paths = [path.replace("ID", "a" * 20) for path in SOCKETS]
    first_matches = {next(route for route in socket_patterns if route.pattern.match(path)) for path in paths}
    assert first_matches == set(socket_patterns)


def test_each_role_reaches_exactly_the_sockets_that_the_table_says(server, owner, laptop, new_person):
    people = {role: owner.add(new_person(), role) for role in ("viewer", "member", "admin")}
    people |= {"owner": owner, "outsider": new_person().found("Elsewhere")}
    session = laptop.run("sleep", "900")
    owner.share(session["session_id"], people["viewer"])
    token = json.loads((laptop.home / "account/machine.json").read_text())["token"]
    headers = {role: person.cookie for role, person in people.items()}
    headers |= {"anonymous": {}, "machine": {"Authorization": f"Bearer {token}"}}
    hello = ViewerHello(parse_link(session["view_url"])[1].relay_token(), new_secret()).packet()

    def gets_in(path, role):
        url = re.sub("^http", "ws", f"{server.url}/{path.replace('ID', session['session_id'])}")
        with (
            suppress(InvalidStatus, ConnectionClosed),
            connect(url, additional_headers=headers[role], proxy=None) as socket,
        ):
            if "sessions" not in path:
                return True
            socket.send(hello)
            return socket.recv()[0] == Packet.CHALLENGE
        return False

    assert {path: {role for role in ROLES if gets_in(path, role)} for path in SOCKETS} == SOCKETS
