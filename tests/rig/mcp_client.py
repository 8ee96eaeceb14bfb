"""The official MCP client on a real `shellboard mcp`, for tests that are not asynchronous."""

import json
from contextlib import ExitStack

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.rig.stack import PATIENCE, wait_for


class RefusedError(Exception):
    pass


class McpClient:
    def __init__(self, machine, *options):
        self.home, self.results, self._terminal = machine.home, [], None
        self._stack = ExitStack()
        self.portal = self._stack.enter_context(start_blocking_portal())
        server = StdioServerParameters(
            command=machine.program, args=["mcp", *options], env=machine.environment, cwd=machine.home
        )
        self.client = self._stack.enter_context(self.portal.wrap_async_context_manager(Client(server)))

    def close(self):
        self._stack.close()

    def __call__(self, tool, /, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        self.results.append(result.model_dump_json())
        if result.is_error:
            raise RefusedError(result.content[0].text)
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    @property
    def terminal(self):
        if not self._terminal:
            self._terminal = self("terminal_create", shell="sh")["terminal"]["id"]
            self("terminal_attach", id=self._terminal, request_input=True)
            self("terminal_read", id=self._terminal, cursor=0, until=r"\$ ")
        return self._terminal

    def type(self, text, until):
        """What follows, up to the pattern."""
        cursor = self("terminal_screen", id=self.terminal)["next_cursor"]
        self("terminal_write", id=self.terminal, data=text)
        read = self(
            "terminal_read", id=self.terminal, cursor=cursor, until=until, plain=True, wait_ms=int(PATIENCE * 1000)
        )
        assert read["matched"], read
        return read["text"]

    def ask(self, program, *arguments, **more):
        command = {"program": program, "arguments": list(arguments), "working_directory": str(self.home)}
        return self("request_command", **{"name": "A command", "terminal_id": self.terminal} | command | more)["id"]

    def decided(self, draft_id):
        return self("get_approval", id=draft_id, wait_ms=int(PATIENCE * 1000))

    def output(self, run_id):
        """The run, once it is over, and all that it printed."""
        wait_for(lambda: self("get_run", id=run_id)["result_status"])
        text, read = "", {"next_cursor": 0, "has_more": True}
        while read["has_more"]:
            read = self("read_run_output", id=run_id, cursor=read["next_cursor"], plain=True)
            text += "".join(item["text"] for item in read["items"])
        return self("get_run", id=run_id), text

    def outcome(self, draft_id):
        return self.output(self.decided(draft_id)["run_id"])
