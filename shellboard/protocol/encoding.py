"""Binary and JSON fields, read strictly."""

import base64
import json
import struct
from typing import Any, TypeVar

from shellboard.protocol import ProtocolError

T = TypeVar("T")
_STORED_VERSION = "1"  # of statements, sealed messages and boxes, which outlive any one protocol version


def to_base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def from_base64(text: str, size: int | None = None) -> bytes:
    try:
        data = base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
    except ValueError as error:
        raise ProtocolError("a field is not base64url") from error
    if size is not None and len(data) != size:
        raise ProtocolError(f"a field is not {size} bytes long")
    return data


def to_json(**fields: object) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode()


def from_json(data: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ProtocolError("a message is not JSON") from error
    if not isinstance(fields, dict):
        raise ProtocolError("a message is not a JSON object")
    return fields


def field(fields: dict[str, Any], name: str, kind: type[T]) -> T:
    value = fields.get(name)
    if type(value) is not kind:
        raise ProtocolError(f"{name} is missing or not of type {kind.__name__}")
    return value


def unpack(layout: struct.Struct, data: bytes) -> tuple[Any, ...]:
    """The fields that follow the type byte."""
    if len(data) < 1 + layout.size:
        raise ProtocolError("a message is cut short")
    return layout.unpack_from(data, 1)


def context(purpose: str, *ids: object) -> bytes:
    """What a key, a seal or a signature is for."""
    return "/".join(map(str, ("shellboard", _STORED_VERSION, purpose, *ids))).encode() + b"\0"


def pack_stored(*parts: bytes) -> str:
    return ".".join((_STORED_VERSION, *map(to_base64, parts)))


def unpack_stored(text: str, count: int) -> list[bytes]:
    version, *parts = text.split(".", count)
    if version != _STORED_VERSION or len(parts) != count:
        raise ProtocolError("it is damaged, or was made by a newer Shellboard")
    return [from_base64(part) for part in parts]
