"""The one WebSocket client that every peer is measured with, and the loop that drives it."""

import selectors
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from websockets.client import ClientProtocol
from websockets.extensions.permessage_deflate import enable_client_permessage_deflate
from websockets.frames import DATA_OPCODES, Frame
from websockets.protocol import State
from websockets.typing import Subprotocol
from websockets.uri import parse_uri

from benchmarks import BenchmarkError
from benchmarks.sinks import Sink

READ_SIZE = 64 * 1024
PATIENCE = 40.0


class Client(ABC):
    """One viewer. It reads only when told to, so a slow viewer really is slow."""

    def __init__(self) -> None:
        self.sink = Sink()
        self.wire_bytes = 0

    @property
    def may_type(self) -> bool:
        return True

    @property
    def has_backlog(self) -> bool:
        """Whether `read` has work to do even if nothing more arrives."""
        return False

    @abstractmethod
    def fileno(self) -> int: ...

    @abstractmethod
    def read(self) -> None:
        """Pass what has arrived to the sink."""

    @abstractmethod
    def type(self, keys: bytes) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class SocketClient(Client):
    def __init__(self, url: str, subprotocol: str | None = None) -> None:
        super().__init__()
        address = parse_uri(url)
        self._socket = socket.create_connection(("127.0.0.1", address.port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._protocol = ClientProtocol(
            address,
            subprotocols=[Subprotocol(subprotocol)] if subprotocol else None,
            extensions=enable_client_permessage_deflate(None),  # browsers offer it; the server decides
            max_size=None,
        )
        self._fragments: list[bytes] = []
        self._protocol.send_request(self._protocol.connect())
        self._flush()
        self._socket.settimeout(PATIENCE)
        while self._protocol.state is State.CONNECTING:
            self._take(1)  # byte by byte, so that the first message stays in the socket for `read`
        self._socket.settimeout(None)

    @abstractmethod
    def handle(self, message: bytes) -> None: ...

    def fileno(self) -> int:
        return self._socket.fileno()

    def read(self) -> None:
        for message in self._take(READ_SIZE):
            self.handle(message)

    def send(self, message: bytes | str) -> None:
        if isinstance(message, str):
            self._protocol.send_text(message.encode())
        else:
            self._protocol.send_binary(message)
        self._flush()

    def close(self) -> None:
        self._socket.close()

    def _take(self, size: int) -> list[bytes]:
        if not (data := self._socket.recv(size)):
            raise BenchmarkError("the server closed the connection")
        self.wire_bytes += len(data)
        self._protocol.receive_data(data)
        if error := self._protocol.handshake_exc:
            raise BenchmarkError(f"the server refused the connection: {error}")
        self._flush()  # answers to pings
        messages = []
        for event in self._protocol.events_received():
            if isinstance(event, Frame) and event.opcode in DATA_OPCODES:
                self._fragments.append(bytes(event.data))
                if event.fin:
                    messages.append(b"".join(self._fragments))
                    self._fragments.clear()
        return messages

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            self._socket.sendall(data)
            self.wire_bytes += len(data)


class Audience:
    """The viewers of one session, served in turn by one thread."""

    def __init__(self, clients: Sequence[Client]) -> None:
        self.clients = clients
        self._selector = selectors.DefaultSelector()
        for client in clients:
            self._selector.register(client, selectors.EVENT_READ, client)

    def type(self, keys: bytes) -> None:
        self.clients[0].type(keys)

    def read_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if (remaining := deadline - time.monotonic()) <= 0:
                return False
            ready = [client for client in self.clients if client.has_backlog]
            for client in ready or [key.data for key, _ in self._selector.select(remaining)]:
                client.read()
        return True

    def expect(self, condition: Callable[[], bool], what: str) -> None:
        if not self.read_until(condition, PATIENCE):
            raise BenchmarkError(f"{what} did not arrive in {PATIENCE:.0f} s")

    def close(self) -> None:
        self._selector.close()
        for client in self.clients:
            client.close()
