"""The least server that shares terminado's terminals. A terminal's name is its command, as JSON in hex."""

import asyncio
import json
import sys
from typing import Any

from terminado.management import NamedTermManager
from terminado.websocket import TermSocket
from tornado.web import Application


class PromptSocket(TermSocket):
    def open(self, url_component: Any = None) -> None:
        self.set_nodelay(True)  # as the other servers do; tornado leaves it to the application
        self.term_manager.shell_command = json.loads(bytes.fromhex(url_component))
        super().open(url_component)


async def serve(port: int) -> None:
    manager = NamedTermManager(shell_command=[])
    Application([("/(.+)", PromptSocket, {"term_manager": manager})]).listen(port, "127.0.0.1")
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
