"""What the relay can read. Each socket message is one packet, and its first byte is its type."""

import struct
from dataclasses import asdict, dataclass
from enum import IntEnum, StrEnum
from typing import Any

from shellboard.protocol import VERSION, ProtocolError
from shellboard.protocol.encoding import field, from_base64, from_json, to_base64, to_json
from shellboard.protocol.keys import SECRET_SIZE, SessionKeys, token_hash

MAX_PACKET = 66 * 1024


class Packet(IntEnum):
    # Sealed frames
    BROADCAST = 1  # host to all viewers
    DIRECT = 2  # host to one viewer
    WATCH = 3  # viewer to host, under the read key
    CONTROL = 4  # viewer to host, under the write secret
    # Any hop
    HELLO = 16
    ACK = 17
    GOODBYE = 18
    # To a viewer
    WAITING = 32
    CHALLENGE = 33
    BEHIND = 34
    # Relay to host
    RECORDED = 48
    JOIN = 49
    LEAVE = 50
    FROM = 51
    CHANGED = 52
    # Host to relay
    STATUS = 64
    TO = 65
    TO_AND_FOLLOW = 66
    VIEWER_ACK = 67
    DISMISS = 68


VIEWER = struct.Struct("!I")
JOIN = struct.Struct(f"!I?{SECRET_SIZE}s")  # viewer, may type, nonce
CHALLENGE = struct.Struct(f"!I{SECRET_SIZE}s")  # epoch, challenge


class Reason(StrEnum):
    """Why the relay closed a socket."""

    UNKNOWN_SESSION = "unknown_session"
    WRONG_KEY = "wrong_key"
    ENDED = "ended"
    INTERRUPTED = "interrupted"
    HOST_LEFT = "host_left"
    ROTATING = "rotating"
    NO_ACCESS = "no_access"
    FULL = "full"
    REFUSED = "refused"
    VERSION = "version"
    PROTOCOL = "protocol"


class Goodbye(Exception):
    def __init__(self, reason: str, detail: str = "", exit_code: int | None = None) -> None:
        super().__init__(detail or reason)
        self.reason = reason
        self.detail = detail
        self.exit_code = exit_code

    def packet(self) -> bytes:
        return packet(Packet.GOODBYE, to_json(reason=self.reason, detail=self.detail, exit_code=self.exit_code))

    @classmethod
    def parse(cls, data: bytes) -> "Goodbye":
        fields = from_json(data[1:])
        return cls(field(fields, "reason", str), field(fields, "detail", str), _exit_code(fields))


def packet(kind: int, *parts: bytes) -> bytes:
    return b"".join((bytes((kind,)), *parts))


def type_of(data: bytes) -> int:
    if not 0 < len(data) <= MAX_PACKET:
        raise ProtocolError(f"a packet must be 1 to {MAX_PACKET} bytes long")
    return data[0]


@dataclass(frozen=True)
class Access:
    """Hashes of the relay tokens of a session's two links."""

    view_hash: str
    write_hash: str

    @classmethod
    def of(cls, keys: SessionKeys) -> "Access":
        write_hash = token_hash(keys.relay_token()) if keys.write_secret else ""
        return cls(token_hash(keys.view_only().relay_token()), write_hash)

    def may_type(self, token: bytes) -> bool:
        shown = token_hash(token)
        if shown not in (self.view_hash, self.write_hash):
            raise Goodbye(Reason.WRONG_KEY)
        return shown == self.write_hash


@dataclass(frozen=True)
class Status:
    presence: str
    exit_code: int | None = None

    def packet(self) -> bytes:
        return packet(Packet.STATUS, to_json(**asdict(self)))

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> "Status":
        if (presence := field(fields, "presence", str)) not in ("online", "ended", "interrupted"):
            raise ProtocolError("a presence is unknown")
        return cls(presence, _exit_code(fields))


@dataclass(frozen=True)
class HostHello:
    token: bytes
    name: str
    access: Access
    status: Status
    epoch: int = 0
    machine_token: str = ""  # none from an unlinked machine
    was_shared: bool = False  # someone besides its owner has these keys

    def packet(self) -> bytes:
        session = {
            "token": to_base64(self.token),
            "name": self.name,
            "epoch": self.epoch,
            "was_shared": self.was_shared,
        }
        return _hello(**session, **asdict(self.access), **asdict(self.status), machine_token=self.machine_token)

    @classmethod
    def parse(cls, data: bytes) -> "HostHello":
        fields = _hello_fields(data)
        hashes = [field(fields, name, str) for name in ("view_hash", "write_hash")]
        if any(len(text) > 64 or text.strip("0123456789abcdef") for text in hashes):
            raise ProtocolError("a token hash is not hex")
        token = from_base64(field(fields, "token", str), 32)
        if not 0 <= (epoch := field(fields, "epoch", int)) < 2**31:
            raise ProtocolError("an epoch is out of range")
        linked = field(fields, "machine_token", str), fields.get("was_shared") is True
        return cls(token, field(fields, "name", str), Access(*hashes), Status.parse(fields), epoch, *linked)


@dataclass(frozen=True)
class ViewerHello:
    token: bytes
    nonce: bytes

    def packet(self) -> bytes:
        return _hello(token=to_base64(self.token), nonce=to_base64(self.nonce))

    @classmethod
    def parse(cls, data: bytes) -> "ViewerHello":
        fields = _hello_fields(data)
        return cls(
            from_base64(field(fields, "token", str), 32),
            from_base64(field(fields, "nonce", str), SECRET_SIZE),
        )


def _hello(**fields: object) -> bytes:
    return packet(Packet.HELLO, to_json(version=VERSION, **fields))


def _hello_fields(data: bytes) -> dict[str, Any]:
    if type_of(data) != Packet.HELLO:
        raise ProtocolError("the first packet must be a hello")
    fields = from_json(data[1:])
    if (version := field(fields, "version", int)) != VERSION:
        older = "the server" if version > VERSION else "Shellboard on this machine"
        raise Goodbye(Reason.VERSION, f"The server speaks protocol {VERSION}, not {version}. Upgrade {older}.")
    return fields


def _exit_code(fields: dict[str, Any]) -> int | None:
    if fields.get("exit_code") is None:
        return None
    if not 0 <= (code := field(fields, "exit_code", int)) <= 255:
        raise ProtocolError("an exit status is out of range")
    return code
