"""The short way through daphne gives what the long way does, however the bytes are cut."""

from random import Random
from types import SimpleNamespace

from twisted.internet.testing import StringTransport
from websockets.frames import Frame, Opcode
from websockets.protocol import Protocol, Side

from config.quick_socket import QuickSocket

SIZES = [0, 1, 2, 17, 125, 126, 127, 4000, 65535, 65536, 66000]


class Transport(StringTransport):
    """The kernel takes only some of a write. What Twisted is given waits until `drain`."""

    dataBuffer, _tempDataLen, connected = b"", 0, True

    def writeSomeData(self, data):
        super().write(taken := data[: self.random.choice([0, 3, len(data), len(data)])])
        return len(taken)

    def write(self, data):
        self.dataBuffer += data

    def unregisterProducer(self):
        pass

    def drain(self):
        super().write(self.dataBuffer)
        self.dataBuffer = b""


def open_socket(random):
    from daphne.ws_protocol import WebSocketFactory

    socket, received = QuickSocket(), []
    socket.factory, transport = WebSocketFactory(SimpleNamespace()), Transport()
    socket.factory.setProtocolOptions(openHandshakeTimeout=0)
    socket.makeConnection(transport)
    transport.random, socket.client_addr = random, None
    socket.state, socket.websocket_version, socket.current_frame, socket.inside_message = (
        socket.STATE_OPEN,
        13,
        None,
        False,
    )
    socket.onMessage = lambda payload, _is_binary: received.append(bytes(payload))
    return socket, received


def test_messages_arrive_whole_and_in_order():
    for seed in range(100):
        socket, received = open_socket(random := Random(seed))
        messages, stream = [random.randbytes(random.choice(SIZES)) for _ in range(10)], b""
        for message in messages:
            split = [
                Frame(Opcode.BINARY, message[:1], fin=False),
                Frame(Opcode.PONG, b""),
                Frame(Opcode.CONT, message[1:]),
            ]
            frames = split if random.random() < 0.2 else [Frame(Opcode.BINARY, message)]
            stream += b"".join(frame.serialize(mask=True) for frame in frames)
        while stream:
            socket.dataReceived(stream[: (cut := random.choice([1, 7, 130, 65536, 65536]))])
            stream = stream[cut:]
        assert received == messages, seed


def test_an_unmasked_frame_is_refused():
    socket, received = open_socket(Random(0))
    socket.dataReceived(Frame(Opcode.BINARY, b"long enough for the short way").serialize(mask=False))
    assert (received, socket.state == socket.STATE_OPEN) == ([], False)


def test_messages_leave_whole_and_in_order():
    for seed in range(100):
        socket, _ = open_socket(random := Random(seed))
        for message in (messages := [random.randbytes(random.choice(SIZES)) for _ in range(10)]):
            socket.serverSend(message, True)
            if random.random() < 0.5:
                socket.transport.drain()
        socket.transport.drain()
        (client := Protocol(Side.CLIENT)).receive_data(socket.transport.value())
        assert [frame.data for frame in client.events_received()] == messages, seed
