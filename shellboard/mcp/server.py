"""The stdio server."""

import inspect
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import ValidationError

from shellboard import __version__
from shellboard.errors import UserError
from shellboard.mcp.broker_link import BrokerLink
from shellboard.mcp.command_tools import CommandTools
from shellboard.mcp.terminal_tools import TerminalTools

_INSTRUCTIONS = """Persistent terminals that outlive this chat, and credentials that you can use but never see.
Never type or ask for a secret: call list_catalog, then request_command, and a person approves."""
_ONLY_LOOKING = ("capabilities", "list", "read", "screen", "get")


class _Server(MCPServer[None]):
    async def call_tool(self, *arguments: Any, **options: Any) -> Any:
        """Every error starts with its code."""
        try:
            return await super().call_tool(*arguments, **options)
        except ToolError as error:
            if isinstance(cause := error.__cause__, ValidationError):
                problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in cause.errors())
                raise ToolError(f"invalid_arguments: {'; '.join(problems)}") from None
            if isinstance(cause, UserError):
                raise ToolError(str(cause)) from None
            raise


def serve(prefix: str) -> None:
    server, link = (
        _Server("shellboard", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"),
        BrokerLink(),
    )
    for tools in (TerminalTools(link), CommandTools(link)):
        for name in (name for name in vars(type(tools)) if not name.startswith("_")):
            tool = getattr(tools, name)
            hints = ToolAnnotations(read_only_hint=any(word in name.split("_") for word in _ONLY_LOOKING))
            server.add_tool(
                tool, prefix + name, description=" ".join((inspect.getdoc(tool) or "").split()), annotations=hints
            )
    server.run()
