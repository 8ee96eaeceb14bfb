"""daphne's WebSocket protocol, with a short way for the one kind of message that the relay has: whole and binary.

Autobahn formats a debug line and fires a Deferred for each message, and Twisted leaves each write to the next pass of
the event loop. That was half of the relay's time. Anything unusual still goes their way.
"""

from daphne.ws_protocol import WebSocketProtocol
from websockets.frames import apply_mask  # type: ignore[attr-defined]

_WHOLE_BINARY = 0x82
_MASKED = 0x80
_LONG = 126  # the length follows in two bytes


class QuickSocket(WebSocketProtocol):  # type: ignore[misc]
    def dataReceived(self, data: bytes) -> None:
        is_between_messages = self.state == self.STATE_OPEN and not (
            self.data or self.current_frame or self.inside_message
        )
        at = 0
        while is_between_messages and len(data) - at >= 8 and data[at] == _WHOLE_BINARY and not self.failedByMe:
            length, start = data[at + 1] - _MASKED, at + 6
            if length == _LONG:
                length, start = int.from_bytes(data[at + 2 : at + 4]), at + 8
            if not _MASKED <= data[at + 1] <= _MASKED + _LONG or start + length > len(data):
                break
            self.onMessage(apply_mask(data[start : (at := start + length)], data[start - 4 : start]), True)
        if at and self.autoPingTimeoutCall:
            self._cancelAutoPingTimeoutCall()
        if at < len(data):
            self._dataReceived(data[at:])

    def serverSend(self, content: bytes | str, binary: bool = False) -> None:
        transport = self.transport
        is_idle = self.state == self.STATE_OPEN and not (transport.dataBuffer or transport._tempDataLen)
        if not (is_idle and transport.connected and isinstance(content, bytes) and len(content) < 2**16):
            super().serverSend(content, binary)
            return
        size = bytes((len(content),)) if len(content) < _LONG else bytes((_LONG,)) + len(content).to_bytes(2)
        frame = b"".join((bytes((_WHOLE_BINARY,)), size, content))
        sent = transport.writeSomeData(frame)
        if sent != len(frame):
            transport.write(frame[sent:] if isinstance(sent, int) else frame)  # Twisted then meets the error itself
