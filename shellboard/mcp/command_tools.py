"""The tools for credentials and approved commands. Their docstrings are what an agent reads."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from shellboard.mcp.broker_link import BrokerLink
from shellboard.mcp.terminal_tools import Result, Wait

Name = Annotated[str, Field(min_length=1, max_length=200)]
Reason = Annotated[str | None, Field(max_length=2000, description="Why, for the person who decides.")]
Seconds = Annotated[int, Field(ge=1, le=24 * 3600)]
Mode = Literal["once", "every_run", "time_window"]


class CredentialSlot(BaseModel):
    name: str
    credential_id: Annotated[str, Field(description="An id or a name from list_catalog.")]
    injection: Literal["environment", "stdin", "file", "argument"]
    environment_variable: str | None = None


def _terms(reason: str | None, expires_in: int, mode: Mode) -> dict[str, Any]:
    return {"reason": reason or "", "expires_in": expires_in, "window": mode == "time_window"}


class CommandTools:
    def __init__(self, link: BrokerLink) -> None:
        self._call = link.call

    async def list_catalog(self) -> Result:
        """The credentials that you can ask to use. You never get a value, so never ask a person for one."""
        return await self._call("list_catalog")

    async def request_command(
        self,
        name: Name,
        terminal_id: str,
        program: str,
        arguments: list[str],
        working_directory: str,
        credential_slots: list[CredentialSlot] | None = None,
        stdin_content: str | None = None,
        reason: Reason = None,
        expires_in_seconds: Seconds = 900,
        timeout_seconds: Seconds = 300,
        authorization_mode: Mode = "once",
        connection_id: str | None = None,
        conversation_id: str | None = None,
        language: str | None = None,
    ) -> Result:
        """Ask a person to approve one exact command, with credentials put in for that run. It runs with no shell and a
        clean environment. A file or argument slot fills an argument that is exactly {{secret:slot_name}}; prefer
        environment. Give the person console_url, then call get_approval. A single approval starts its run by itself."""
        slots = [
            {
                "name": slot.name,
                "credential": slot.credential_id,
                "injection": slot.injection,
                "variable": slot.environment_variable or "",
            }
            for slot in credential_slots or ()
        ]
        command = {"program": program, "arguments": arguments, "directory": working_directory}
        more = {"stdin": stdin_content or "", "slots": slots, "timeout": timeout_seconds}
        terms = _terms(reason, expires_in_seconds, authorization_mode)
        return await self._call("request_command", name=name, terminal_id=terminal_id, command=command | more, **terms)

    async def list_action_templates(self) -> Result:
        """The fixed programs that people have saved for this machine, with their parameters."""
        return await self._call("list_action_templates")

    async def request_approval(
        self,
        action_template_id: str,
        parameters: dict[str, Any] | None = None,
        reason: Reason = None,
        expires_in_seconds: Seconds = 900,
        authorization_mode: Mode = "once",
    ) -> Result:
        """Ask a person to approve a fixed program with these parameters. Then go on as after request_command."""
        terms = _terms(reason, expires_in_seconds, authorization_mode)
        return await self._call(
            "request_approval", action_template_id=action_template_id, parameters=parameters, **terms
        )

    async def get_approval(self, id: str, wait_ms: Wait = 0) -> Result:
        """Its state, and what to do next. wait_ms waits for the decision. Only a person can approve."""
        return await self._call("get_approval", id=id, wait_ms=wait_ms)

    async def create_run(self, approval_id: str, idempotency_key: Name) -> Result:
        """In a time window, each new key runs the same command again; a key used before never does, so reuse it when
        you retry. For a single approval it returns the run that has already started."""
        return await self._call("create_run", approval_id=approval_id, idempotency_key=idempotency_key)

    async def get_run(self, id: str) -> Result:
        """A run's state. An interrupted run may have done its work: look before you ask again."""
        return await self._call("get_run", id=id)

    async def cancel_run(self, run_id: str) -> Result:
        """End a run and all that it started. The terminal stays."""
        return await self._call("cancel_run", run_id=run_id)

    async def read_run_output(self, id: str, cursor: int, wait_ms: Wait = 0, plain: bool = False) -> Result:
        """A run's output from cursor (first 0), with secrets masked. Go on until it is over and has_more is false. If
        truncated, report the gap, and never run work again to get its output back."""
        return await self._call("read_run_output", id=id, cursor=cursor, wait_ms=wait_ms, plain=plain)
