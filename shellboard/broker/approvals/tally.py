"""Whether a draft is approved, by signatures alone. No I/O."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from shellboard.protocol import ProtocolError
from shellboard.protocol.credentials import Policy
from shellboard.protocol.encoding import field
from shellboard.protocol.identity import Identity, claims, verify
from shellboard.protocol.roster import Roster


@dataclass(frozen=True)
class Tally:
    draft: str
    digest: str
    requester: str
    requester_keys: str
    policies: list[Policy]
    release_key: Identity

    def deciders(self, policy: Policy | None, roster: Roster) -> dict[str, str]:
        """A draft with no credential is its requester's to decide."""
        if not policy:
            return {self.requester: self.requester_keys}
        on_roster = {user: keys for user, keys in policy.deciders(self.requester).items() if roster.has(user, keys)}
        return {user: keys for user, keys in on_roster.items() if roster.members[user].role != "viewer"}

    def everyone(self, roster: Roster) -> dict[str, str]:
        groups = (self.deciders(policy, roster) for policy in (*self.policies, None))
        return {user: keys for group in groups for user, keys in group.items()}

    def signed(
        self, purpose: str, statements: list[Any], people: dict[str, str], **expected: object
    ) -> list[dict[str, Any]]:
        """One for each of those people who signed one for this draft."""
        found = {}
        for statement in map(str, statements):
            with suppress(ProtocolError, KeyError):
                user = field(claims(statement), "user", str)
                found[user] = verify(people[user], purpose, statement, draft=self.draft, digest=self.digest, **expected)
        return list(found.values())

    def approval(self, decisions: list[Any], releases: list[Any], roster: Roster) -> tuple[dict[str, str], int] | None:
        """The secrets by credential, and the end of the shortest window, where 0 means once."""
        secrets, ends = {}, []
        for policy in self.policies or (None,):
            people = self.deciders(policy, roster)
            approvals = self.signed("decision", decisions, people, approves=True)
            if len(approvals) < (policy.quorum if policy else 1):
                return None
            ends += [field(approval, "until", int) for approval in approvals]
            if policy:
                if not (released := self.signed("release", releases, people, credential=policy.id)):
                    return None
                value = self.release_key.unseal(field(released[0], "sealed", str), "release", self.draft, policy.id)
                secrets[policy.id] = value.decode(errors="replace")
        return secrets, min(ends)
