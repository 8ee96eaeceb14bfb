"""A team's roster: a signed, numbered chain that says whose vault has which keys."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import field, to_base64
from shellboard.protocol.identity import claims, public_keys, verify

ROLES = ("owner", "admin", "member", "viewer")
_SIGNING_ROLES = ("owner", "admin")


class Member(NamedTuple):
    keys: str
    role: str


class Roster:
    def __init__(self, team: str, root: str, entries: Iterable[str] = ()) -> None:
        """`root` is the founder's keys, pinned through a secret that the server never saw."""
        self.team = team
        self.root = root
        self.members: dict[str, Member] = {}
        self._past: defaultdict[str, set[str]] = defaultdict(set)
        self.length = 0
        self.head = ""
        for entry in entries:
            self.append(entry)

    def append(self, entry: str) -> dict[str, Any]:
        fields = verify(self._signer(entry), "roster", entry, team=self.team, number=self.length + 1, after=self.head)
        user, role = field(fields, "user", str), fields.get("role")
        if not self.length and (fields.get("keys"), role) != (self.root, "owner"):
            raise ProtocolError("a roster must start with its founder")
        if role is None:
            self.members.pop(user, None)
        elif role in ROLES:
            public_keys(keys := field(fields, "keys", str))
            if role == "owner":
                self.members |= {name: m._replace(role="admin") for name, m in self.members.items() if m.role == role}
            self.members[user] = Member(keys, role)
            self._past[user].add(keys)
        else:
            raise ProtocolError("a role is unknown")
        self.length += 1
        self.head = to_base64(hashlib.sha256(entry.encode()).digest())
        return fields

    def has(self, user: str, keys: str) -> bool:
        return user in self.members and self.members[user].keys == keys

    def verify_by_anyone_ever(self, purpose: str, statement: str, /, **expected: object) -> dict[str, Any]:
        """For what must stay usable after its author has left."""
        for keys in self._past.get(field(claims(statement), "by", str), ()):
            with suppress(ProtocolError):
                return verify(keys, purpose, statement, team=self.team, **expected)
        raise ProtocolError(f"the {purpose} statement is not signed by a member of the team")

    def _signer(self, entry: str) -> str:
        if not self.length:
            return self.root
        signer = self.members.get(field(claims(entry), "by", str))
        if not signer or signer.role not in _SIGNING_ROLES:
            raise ProtocolError("a roster entry is not signed by an admin")
        return signer.keys
