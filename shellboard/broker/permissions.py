"""Who may open a session, and what its owner has consented to. No I/O.

The server may take anything away. It can add only what the owner signed, with a counter not seen before.
"""

import logging
import secrets
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from shellboard.errors import UserError
from shellboard.protocol import ProtocolError
from shellboard.protocol.consents import CONSENTS
from shellboard.protocol.encoding import field
from shellboard.protocol.identity import claims, verify
from shellboard.protocol.roster import Roster

log = logging.getLogger(__name__)


class Person(NamedTuple):
    user: str
    keys: str


@dataclass(frozen=True)
class Share:
    keys: str
    may_type: bool
    statement: str


class Permissions:
    def __init__(self, session_id: str) -> None:
        self._session_id = session_id
        self._counters: defaultdict[str, int] = defaultdict(int)
        self._machine_user: Person | None = None
        self._shares: dict[str, Share] = {}
        self.owner: Person | None = None
        self.consents = dict.fromkeys(CONSENTS, False)
        self.unreported: dict[str, bool] = {}
        self.serials: Counter[str] = Counter()
        self.challenges: dict[str, str] = {}
        self.forbidden: list[str] = []

    @property
    def counter(self) -> int:
        return max(self._counters.values(), default=0)

    @property
    def was_handed_over(self) -> bool:
        return self.owner != self._machine_user

    def readers(self) -> dict[Person, bool]:
        """Whose vaults get the keys, and whether they may type."""
        shared = {Person(user, share.keys): share.may_type for user, share in self._shares.items()}
        return shared | ({self.owner: True} if self.owner else {})

    def belong_to(self, machine_user: Person | None) -> None:
        """The machine has signed in or out. Only what was set on it before its first link carries over."""
        if self._machine_user:
            self._start_over(machine_user)
        self.owner = self._machine_user = machine_user
        self.unreported = {kind: True for kind, granted in self.consents.items() if granted}
        self.forbidden = []

    def end_all(self) -> None:
        """The machine was revoked, so nobody could take these away any more."""
        if self._machine_user:
            self._start_over(self._machine_user)

    def set_here(self, wanted: dict[str, bool]) -> None:
        for kind, granted in wanted.items():
            if granted and kind in self.forbidden:
                raise UserError(f"Your team forbids {CONSENTS[kind].lower()}. Ask one of its admins.")
            if granted and self.owner and self.owner != self._machine_user:
                raise UserError(f"This session was handed over. Only {self.owner.user} can grant a consent.")
        # A grant must quote this, so one that the server has held back cannot undo the no.
        self.challenges |= {kind: secrets.token_hex(16) for kind, granted in wanted.items() if not granted}
        self.consents |= wanted
        self.unreported |= wanted
        self.serials.update(wanted.keys())

    def apply(self, policy: dict[str, Any], roster: Roster) -> None:
        self.forbidden = [kind for kind in CONSENTS if kind in field(policy, "forbidden", list)]
        self._apply_owner(field(policy, "owner", str), field(policy, "handovers", list), roster)
        self._apply_shares(field(policy, "shares", list), roster)
        self._apply_consents(field(policy, "consents", dict))

    def _apply_owner(self, claimed: str, handovers: list[Any], roster: Roster) -> None:
        for statement in handovers:
            fields = self._fresh("handover", statement)
            if fields and (heir := self._on_roster(fields, roster)):
                self._start_over(heir)
        if self.owner and self.owner != self._machine_user:
            member = roster.members.get(self.owner.user)
            if self.owner.user != claimed or not member or member.keys != self.owner.keys or member.role == "viewer":
                self._start_over(self._machine_user)  # back to whose machine it is, which needs no signature

    def _apply_shares(self, statements: list[Any], roster: Roster) -> None:
        honoured = {share.statement for share in self._shares.values()}
        shares = {}
        for statement in statements:
            fields = claims(statement) if str(statement) in honoured else self._fresh("share", statement)
            if fields and (person := self._on_roster(fields, roster)):
                may_type = fields.get("may_type") is True and roster.members[person.user].role != "viewer"
                shares[person.user] = Share(person.keys, may_type, statement)
        self._shares = shares

    def _apply_consents(self, granted: dict[str, Any]) -> None:
        for kind in CONSENTS:
            grant = granted.get(kind) and self._fresh("consent", granted[kind], kind=kind)
            signed = bool(grant and self.challenges.get(kind) in (None, grant.get("challenge")))
            if kind in self.unreported:
                continue  # set here since the report that this answers
            self.consents[kind] = kind in granted and kind not in self.forbidden and (signed or self.consents[kind])
            if kind in granted and not self.consents[kind]:
                self.unreported[kind] = False  # so that boards show what is true

    def _fresh(self, purpose: str, statement: object, **expected: object) -> dict[str, Any] | None:
        if not self.owner:
            return None
        try:
            fields = claims(str(statement))
            subject = f"{purpose}/{fields.get('user') if purpose == 'share' else expected.get('kind')}"
            if (counter := field(fields, "counter", int)) <= self._counters.get(subject, 0):
                return None
            verify(self.owner.keys, purpose, str(statement), session=self._session_id, **expected)
        except ProtocolError as error:
            log.warning("Refused a grant for %s: %s", self._session_id, error)
            return None
        self._counters[subject] = counter
        return fields

    def _on_roster(self, fields: dict[str, Any], roster: Roster) -> Person | None:
        person = Person(str(fields.get("user")), str(fields.get("keys")))
        return person if roster.has(*person) else None

    def _start_over(self, owner: Person | None) -> None:
        self.owner, self._shares = owner, {}
        self.consents, self.unreported = dict.fromkeys(CONSENTS, False), {}
