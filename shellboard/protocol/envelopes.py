"""Sealing the content of an envelope."""

import json
from typing import Any

from shellboard.protocol.identity import seal

_STEP = 256
_LONGEST_STATE = 17


def seal_card(keys: str, content: dict[str, Any], purpose: str, *ids: object) -> str:
    """Padded with spaces, so that its size says nothing of its state and little of its text."""
    data = json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode()
    size = len(data) + _LONGEST_STATE - len(content.get("state", ""))
    return seal(keys, data.ljust(size + -size % _STEP), purpose, *ids)
