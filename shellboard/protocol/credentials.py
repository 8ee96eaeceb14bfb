"""A credential's policy: who must agree before it is used, and with what."""

import hashlib
from dataclasses import dataclass
from typing import Any

from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import field, to_base64
from shellboard.protocol.identity import claims
from shellboard.protocol.roster import Roster

# Where a program's bare name is looked up, and all that a bare name in a policy allows.
PROGRAM_FOLDERS = ("/usr/local/bin", "/opt/homebrew/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin")
MAX_RUNS = 100  # of one approval
ACTIVE = ("queued", "running")  # the states of a run that is not over


def digest_of(text: str) -> str:
    return to_base64(hashlib.sha256(text.encode()).digest())


@dataclass(frozen=True)
class Policy:
    id: str
    number: int
    name: str
    kind: str
    address: str
    username: str
    approvers: dict[str, str]  # each one's keys
    quorum: int
    self_approval: bool
    programs: list[str]
    digest: str

    @classmethod
    def parse(cls, statement: str) -> "Policy":
        """Unchecked."""
        fields = claims(statement)
        approvers: list[Any] = field(fields, "approvers", list)
        if not all(isinstance(pair, list) and [*map(type, pair)] == [str, str] for pair in approvers):
            raise ProtocolError("an approver is not a name and keys")
        if field(fields, "quorum", int) < 1:
            raise ProtocolError("a quorum is at least 1")
        return cls(
            id=field(fields, "credential", str),
            number=field(fields, "number", int),
            **{name: field(fields, name, str) for name in ("name", "kind", "address", "username")},
            approvers=dict(approvers),
            quorum=fields["quorum"],
            self_approval=field(fields, "self_approval", bool),
            programs=[str(program) for program in field(fields, "programs", list)],
            digest=digest_of(statement),
        )

    @classmethod
    def verified(cls, statement: str, roster: Roster) -> "Policy":
        roster.verify_by_anyone_ever("credential", statement)
        return cls.parse(statement)

    def allows(self, program: str) -> bool:
        folder, _, name = program.rpartition("/")
        by_name = folder in PROGRAM_FOLDERS and name in self.programs
        return not self.programs or program in self.programs or by_name

    def deciders(self, requester: str) -> dict[str, str]:
        return {user: keys for user, keys in self.approvers.items() if self.self_approval or user != requester}
