import asyncio
import os
from random import Random

import pytest

from shellboard.broker.launch import Launch
from shellboard.broker.pty import Pty
from shellboard.protocol.messages import Size
from tests.rig.stack import complete


@pytest.mark.parametrize("seed", range(6))
def test_a_flood_arrives_whole_before_its_exit_whatever_interrupts_the_reading(seed, tmp_path):
    random = Random(seed)
    (file := tmp_path / "flood").write_bytes(random.randbytes(random.randrange(5_000_000, 9_000_000)))

    async def read():
        loop, pieces = asyncio.get_running_loop(), []

        def start(command, on_output, on_exit):
            launch = Launch(command, "/", dict(os.environ), 0o022)
            return Pty(launch, "test", Size(30, 100), on_output, on_exit, verbatim=True)

        def take(data):
            pieces.append(data)
            if random.random() < 0.01:
                flood.reader.pause()
                loop.call_later(random.choice([0, 0.002]), flood.reader.resume)
            if seed == 0 and len(pieces) == 80:
                other.reader.favour()

        exited, other = loop.create_future(), start(["true"], print, print)
        flood = start(["cat", str(file)], take, lambda _: exited.set_result(b"".join(pieces)))
        return await exited

    assert complete(read()) == file.read_bytes()
