"""A person who does over REST what their browser would, with the Python side of the protocol."""

import base64
import hashlib
import json
import re
import secrets
import subprocess
import uuid

import requests
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from shellboard.protocol.credentials import digest_of
from shellboard.protocol.encoding import to_base64
from shellboard.protocol.identity import Identity, claims, seal, verify
from shellboard.protocol.keys import new_secret
from shellboard.protocol.lockbox import handle_of, lock, to_code, unlock
from shellboard.protocol.roster import Roster
from tests.rig.stack import PATIENCE, wait_for

PASSWORD = "a password for tests"
PASSPHRASE = "a passphrase for tests"


def secret_of(code):
    return base64.b32decode(code.replace("-", "") + "======")


def own_address():
    """The shared server trusts this header from loopback, so tests do not use up each other's rate limits."""
    return {"X-Forwarded-For": f"10.{'.'.join(str(byte) for byte in secrets.token_bytes(3))}"}


class Person:
    def __init__(self, name):
        self.name = name
        self.vault = None
        self.team = None

    def request(self, method, path, body=None):
        raise NotImplementedError

    def api(self, method, route, **body):
        response = self.request(method, f"/api/v1/{route}", body)
        assert response.status_code < 300, response.text
        return response.json() if response.content else None

    def rows(self, route):
        return self.api("GET", route)["results"]

    def create_vault(self):
        self.vault, salt, self.recovery_key = Identity.generate(), new_secret(), new_secret()
        exported = {"secret": self.vault.secret, "keys": self.vault.keys}
        key = Argon2id(salt=salt, length=32, iterations=1, lanes=4, memory_cost=64).derive(PASSPHRASE.encode())
        box = lock(key, "vault-wrap", **exported)
        wraps = {
            "passphrase": {"salt": to_base64(salt), "memory": 64, "passes": 1, "lanes": 4, "box": box},
            "recovery": lock(self.recovery_key, "vault-wrap", **exported),
            "passkeys": [],
        }
        self.api(
            "POST", "vault/", keys=self.vault.keys, wraps=self.vault.sign("vault", user=self.name, number=1, **wraps)
        )
        return self

    def found(self, name):
        self.team, self.root, self.team_name = str(uuid.uuid4()), self.vault.keys, name
        founder = {"by": self.name, "user": self.name, "keys": self.root, "role": "owner"}
        entry = self.vault.sign("roster", team=self.team, number=1, after="", **founder)
        self.api("POST", "teams/", team_id=self.team, name=name, entry=entry, pin=self.pin())
        return self

    def pin(self):
        return self.vault.sign("team", team=self.team, root=self.root, counter=1)

    def roster(self):
        return Roster(self.team, self.root, (row["statement"] for row in self.rows(f"teams/{self.team}/roster/")))

    def entry(self, user, role, **fields):
        roster = self.roster()
        place = {"team": self.team, "number": roster.length + 1, "after": roster.head, "by": self.name}
        keys = {"keys": user.vault.keys} if role else {}
        return self.vault.sign("roster", **place, user=user.name, role=role, **keys | fields)

    def set_role(self, user, role, **fields):
        self.api("POST", f"teams/{self.team}/roster/", entry=self.entry(user, role, **fields))

    def invitation(self, role="member", **fields):
        """Its secret, its id, and the request's body."""
        secret = new_secret()
        name = hashlib.sha256(handle_of(secret, "invitation").encode()).hexdigest()
        sealed = [(self.name, seal(self.vault.keys, secret, "invitation", self.team, name))]
        statement = self.vault.sign("invitation", team=self.team, invitation=name, role=role, secrets=sealed, **fields)
        offer = {"team": self.team, "team_name": self.team_name, "root": self.root, "by": self.name, "role": role}
        return secret, name, {"statement": statement, "offer": lock(secret, "invitation-offer", **offer)}

    def invite(self, role="member", note="", **fields):
        secret, name, body = self.invitation(role, **fields)
        self.api("POST", f"teams/{self.team}/invitations/", note=note, **body)
        return secret, name

    def acceptance(self, secret):
        handle = handle_of(secret, "invitation")
        offer = unlock(secret, "invitation-offer", self.api("POST", "tickets/", handle=handle)["offer"])
        self.team, self.root, self.team_name = offer["team"], offer["root"], offer["team_name"]
        answer = lock(secret, "invitation-answer", user=self.name, keys=self.vault.keys)
        return {"handle": handle, "answer": answer, "pin": self.pin()}

    def accept(self, secret):
        self.api("POST", "acceptances/", **self.acceptance(secret))

    def add(self, newcomer, role="member"):
        secret, name = self.invite(role)
        newcomer.accept(secret)
        self.set_role(newcomer, role, invitation=name)
        return newcomer

    def approval(self, secret):
        handle = handle_of(secret, "link")
        offer = unlock(secret, "link-offer", self.api("GET", f"links/{handle}/")["offer"])
        pins = {"user": self.name, "keys": self.vault.keys, "team": self.team, "root": self.root}
        return {
            "team": self.team,
            "certificate": self.vault.sign("machine", machine=handle, team=self.team, **offer),
            "answer": lock(secret, "link-answer", team_name=self.team_name, **pins),
        }

    def approve(self, secret):
        return self.api("PUT", f"links/{handle_of(secret, 'link')}/", **self.approval(secret))

    def link(self, machine, name="laptop"):
        login = Login(machine, name)
        self.approve(login.secret)
        assert login.finish() == 0, login.errors
        return machine

    def grant(self, purpose, session_id, **fields):
        response = self.request("GET", f"/api/v1/sessions/{session_id}/")
        counter = response.json()["counter"] + 1 if response.status_code == 200 else 1
        return self.vault.sign(purpose, **{"session": session_id, "counter": counter} | fields)

    def share(self, session_id, other, may_type=False):
        statement = self.grant("share", session_id, user=other.name, keys=other.vault.keys, may_type=may_type)
        self.api("PUT", f"sessions/{session_id}/shares/{other.name}/", statement=statement)

    def hand_over(self, session_id, other):
        statement = self.grant("handover", session_id, user=other.name, keys=other.vault.keys)
        self.api("PUT", f"sessions/{session_id}/owner/{other.name}/", statement=statement)

    def consent(self, session_id, kind):
        [challenge] = (row["challenge"] for row in self.session(session_id)["consents"] if row["kind"] == kind)
        statement = self.grant("consent", session_id, kind=kind, challenge=challenge)
        self.api("PUT", f"sessions/{session_id}/consents/{kind}/", statement=statement)

    def session(self, session_id):
        return self.api("GET", f"sessions/{session_id}/")

    def card(self, session_id):
        if statement := self.session(session_id)["envelope"]:
            envelope = claims(statement)
            return json.loads(
                self.vault.unseal(envelope["card"], "card", session_id, self.name, envelope["generation"])
            )
        return {}

    def sees(self, session_id, **wanted):
        wait_for(lambda: wanted.items() <= self.card(session_id).items(), lambda: self.card(session_id))

    def subscription(self, endpoint, p256dh="B" * 87, auth="A" * 22):
        return {
            "endpoint": endpoint,
            "p256dh": p256dh,
            "auth": auth,
            "statement": self.vault.sign("push", user=self.name),
        }

    def credential(self, name, value, approvers=None, credential_id=None, number=1, **terms):
        """Its id, and the request's body."""
        credential_id, approvers = credential_id or str(uuid.uuid4()), approvers or [self]
        about = {"credential": credential_id, "team": self.team, "by": self.name}
        terms = {"kind": "", "address": "", "username": "", "quorum": 1, "self_approval": True, "programs": []} | terms
        keys = {each.name: each.vault.keys for each in approvers}
        statement = self.vault.sign("credential", **about, number=number, name=name, approvers=[*keys.items()], **terms)
        content = json.dumps({"value": value, "policy": digest_of(statement)}).encode()
        sealed = {user: seal(keys[user], content, "secret", credential_id, user) for user in keys}
        secrets = {user: self.vault.sign("secret", **about, sealed=sealed[user]) for user in keys}
        return credential_id, {"team": self.team, "statement": statement, "secrets": secrets, "rotated": False}

    def keep(self, *arguments, **terms):
        credential_id, body = self.credential(*arguments, **terms)
        self.api("PUT", f"credentials/{credential_id}/", **body)
        return credential_id

    def decision(self, draft_id, until=0, deny=None, release=True):
        row = self.api("GET", f"drafts/{draft_id}/")
        key = self.vault.unseal(row["key"], "draft", draft_id, self.name)
        body, releases = unlock(key, "draft", row["body"]), {}
        about = {"draft": draft_id, "digest": claims(row["statement"])["digest"], "user": self.name}
        for each in (credential["id"] for credential in body["credentials"] if release):
            if secret := self.api("GET", f"credentials/{each}/")["secret"]:
                value = json.loads(self.vault.unseal(claims(secret)["sealed"], "secret", each, self.name))["value"]
                sealed = seal(body["release_key"], value.encode(), "release", draft_id, each)
                releases[each] = self.vault.sign("release", **about, credential=each, sealed=sealed)
        verdict = {"approves": deny is None, "until": until, "note": lock(key, "note", text=deny)}
        return {"statement": self.vault.sign("decision", **about, **verdict), "releases": releases}

    def decide(self, draft_id, **verdict):
        self.api("PUT", f"drafts/{draft_id}/", **self.decision(draft_id, **verdict))

    def granted(self, session_id):
        return {row["kind"] for row in self.session(session_id)["consents"] if row["granted"]}


class Remote(Person):
    """Signed up on a real server."""

    def __init__(self, url, name=None, certificate=True):
        super().__init__(name or f"user-{secrets.token_hex(4)}")
        self.url = url
        self.http = requests.Session()
        self.http.trust_env, self.http.verify = False, certificate
        self.http.headers["Referer"] = f"{url}/"
        self.http.headers.update(own_address())

    def sign_up(self):
        response = self.post_form("/accounts/signup/", username=self.name, password1=PASSWORD, password2=PASSWORD)
        assert response.url.endswith("/welcome/"), response.text
        return self

    def sign_in_again(self):
        self.post_form("/accounts/reauthenticate/", password=PASSWORD)
        return self

    def post_form(self, path, **fields):
        self.http.get(self.url + path)
        token = self.http.cookies["shellboard_csrf"]
        return self.http.post(self.url + path, {"csrfmiddlewaretoken": token, **fields})

    def request(self, method, path, body=None):
        headers = {"X-CSRFToken": self.http.cookies.get("shellboard_csrf", "")}
        return self.http.request(method, self.url + path, json=body or None, headers=headers, timeout=PATIENCE)

    @property
    def cookie(self):
        return {"Cookie": "; ".join(f"{name}={value}" for name, value in self.http.cookies.items())}

    @property
    def browser_cookies(self):
        return [{"name": name, "value": value, "url": f"{self.url}/"} for name, value in self.http.cookies.items()]

    def link_to(self, session_id, past=None):
        """The link that the keys sealed to this person amount to, once they differ from `past`."""

        def sealed_link():
            session = self.session(session_id)
            if not session["grant"]:
                return None
            signer = self.roster().members[session["machine_user"]].keys
            machine = verify(signer, "machine", session["certificate"])
            grant = verify(machine["keys"], "keys", session["grant"], session=session_id, user=self.name)
            fragment = self.vault.unseal(grant["sealed"], "keys", session_id, grant["epoch"], self.name).decode()
            return (link := f"{self.url}/s/{session_id}#{fragment}") != past and link

        return wait_for(sealed_link)


class Login:
    """`shellboard login`, waiting for a browser."""

    def __init__(self, machine, name="laptop"):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        self.process = subprocess.Popen(
            [machine.program, "login", "--name", name], env=machine.environment, text=True, **pipes
        )
        found = next(filter(None, (re.search(r"\S+/link#(\S+)", line) for line in self.process.stdout)), None)
        assert found, self.process.stderr.read()
        self.link, self.secret = found[0], secret_of(found[1])
        self.code = to_code(self.secret)

    def finish(self):
        self.output, self.errors = self.process.communicate(timeout=PATIENCE)
        return self.process.returncode
