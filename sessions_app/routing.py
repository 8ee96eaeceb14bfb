"""Sockets."""

from typing import Any

from django.urls import re_path

from accounts.consumers import HintConsumer, MachineHintConsumer
from accounts.sockets import refuse_socket
from sessions_app.consumers import HostConsumer, MemberConsumer, ViewerConsumer
from shellboard.protocol.keys import SESSION_ID_PATTERN

_SESSION = rf"^ws/sessions/(?P<session_id>{SESSION_ID_PATTERN})"
_ENDPOINTS: dict[str, Any] = {
    rf"{_SESSION}/host/?$": HostConsumer.as_asgi(),
    rf"{_SESSION}/viewer/?$": ViewerConsumer.as_asgi(),
    rf"{_SESSION}/member/?$": MemberConsumer.as_asgi(),
    r"^ws/hints/?$": HintConsumer.as_asgi(),
    r"^ws/host/?$": MachineHintConsumer.as_asgi(),
    "": refuse_socket,
}

socket_patterns: list[Any] = [re_path(pattern, endpoint) for pattern, endpoint in _ENDPOINTS.items()]
