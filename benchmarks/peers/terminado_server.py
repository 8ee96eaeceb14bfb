"""The least server that shares one terminado terminal. Its arguments are a port and a command."""

import asyncio
import sys
from typing import Any

from terminado.management import SingleTermManager
from terminado.websocket import TermSocket
from tornado.web import Application


class PromptSocket(TermSocket):
    def open(self, *arguments: Any, **options: Any) -> None:
        self.set_nodelay(True)  # as the other servers do; tornado leaves it to the application
        super().open(*arguments)


async def serve(port: int, command: list[str]) -> None:
    manager = SingleTermManager(shell_command=command)
    Application([("/", PromptSocket, {"term_manager": manager})]).listen(port, "127.0.0.1")
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), sys.argv[2:]))
