"""One cast, on Django's test client: a team with a person in each role, and a second team that must stay unseen."""

import json
import secrets
import time
import uuid
from types import SimpleNamespace

import pytest
from django.core.cache import cache
from django.test import Client

from accounts.models import User
from approvals.models import Credential
from sessions_app.actions.hosting import register_session
from sessions_app.models import Session
from shellboard.protocol.envelopes import seal_card
from shellboard.protocol.identity import Identity, seal
from shellboard.protocol.keys import SessionKeys, new_secret, session_id_of, token_hash
from shellboard.protocol.lockbox import handle_of, lock
from shellboard.protocol.packets import Access, HostHello, Status
from tests.rig.people import Person


class Local(Person):
    def __init__(self, name=None, token=None, **flags):
        super().__init__(name)
        self.client = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {token}"} if token else {})
        if name:
            self.user = User.objects.create(username=name, **flags)
            self.client.force_login(self.user)
            self.create_vault()

    def request(self, method, path, body=None):
        return self.client.generic(method, path, json.dumps(body) if body else "", "application/json")

    def act(self, page, action, rows):
        """An action of an admin page."""
        chosen = {"action": action, "_selected_action": [row.pk for row in rows], "index": 0}
        return self.client.post(f"/admin/{page}/", chosen, follow=True)


class Host(Local):
    """A machine's token, with no broker behind it."""

    def __init__(self, name="laptop"):
        self.token, self.secret, self.identity = secrets.token_hex(), new_secret(), Identity.generate()
        super().__init__(token=self.token)
        self.id = handle_of(self.secret, "link")
        offer = lock(self.secret, "link-offer", name=name, keys=self.identity.keys)
        self.api("POST", "links/", handle=self.id, token_hash=token_hash(self.token.encode()), offer=offer)

    def linked_by(self, person):
        person.approve(self.secret)
        return self

    def draft(self, requester, readers, credentials=(), **fields):
        """Its id, and the request's body."""
        draft_id, key = str(uuid.uuid4()), new_secret()
        policies = [Credential.objects.get(pk=each).policy.digest for each in credentials]
        body = lock(key, "draft", credentials=[{"id": each} for each in credentials], release_key=self.identity.keys)
        terms = {"expires_at": int(time.time() * 1000) + 600_000, "window": False, "policies": policies} | fields
        statement = self.identity.sign("draft", draft=draft_id, digest="digest", user=requester.name, **terms)
        keys = {each.name: seal(each.vault.keys, key, "draft", draft_id, each.name) for each in readers}
        return draft_id, {"statement": statement, "body": body, "keys": keys}

    def ask(self, *arguments, **fields):
        draft_id, body = self.draft(*arguments, **fields)
        self.api("POST", "host/drafts/", **body)
        return draft_id

    def report(self, draft_id, run_id=None, run_state="running", state="approved"):
        statement = self.identity.sign("run", id=run_id, approval_id=draft_id, state=run_state)
        return self.api(
            "PUT", f"host/drafts/{draft_id}/", state=state, run=run_id and {"statement": statement, "output": ""}
        )

    def envelope(self, session_id, owner, at=1, **fields):
        ids = {"session": session_id, "owner": owner.name, "generation": Session.objects.get(pk=session_id).generation}
        card = seal_card(owner.vault.keys, {"state": "idle"}, "card", *ids.values())
        return {"statement": self.identity.sign("envelope", **ids | fields, at=at, card=card), "notify": False}

    def start(self, name="bash", presence="online"):
        token = secrets.token_bytes(32)
        access = Access.of(SessionKeys.generate(session_id_of(token), writable=True))
        return register_session(
            session_id_of(token), HostHello(token, name, access, Status(presence), 0, self.token)
        ).pk


@pytest.fixture(autouse=True)
def no_rates_counted():
    """Counts outlive the database's rollback, and all these tests come from one address."""
    cache.clear()


@pytest.fixture
def cast(db):
    owner, outsider = Local("owner").found("Platform"), Local("outsider").found("Elsewhere")
    mates = {role: owner.add(Local(role), role) for role in ("admin", "member", "viewer")}
    machine, far_machine = Host().linked_by(owner), Host("elsewhere-machine").linked_by(outsider)
    session, far_session = machine.start(), far_machine.start("elsewhere-session")
    owner.share(session, mates["viewer"])
    outsider.consent(far_session, "summaries")
    far_machine.ask(outsider, [outsider], [outsider.keep("elsewhere-credential", "value")])
    outsider.invite(note="elsewhere-invitation")
    people = {"anonymous": Local(), "outsider": outsider, "owner": owner, "machine": machine, **mates}
    return SimpleNamespace(**people, team=owner.team, session=session, far_session=far_session, far_machine=far_machine)
