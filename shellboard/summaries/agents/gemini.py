"""Gemini CLI."""

import uuid
from collections.abc import Iterator
from pathlib import Path

from shellboard.summaries.agents import hook
from shellboard.summaries.agents.base import Agent, Arguments, Transcript
from shellboard.summaries.card import Reading, State
from shellboard.summaries.files import first_bytes, mappings, record_of, text_of

_SUBCOMMANDS = "extension extensions gemma hook hooks mcp models skill skills".split()
_NO_CONVERSATION = """-p --prompt -h --help -v --version -l --list-extensions --list-models --list-sessions
    --delete-session --acp --experimental-acp""".split()
_WINDOW_STATES = {"✋": State.NEEDS_PERMISSION, "◇": State.WAITING, "✦": State.WORKING, "⏲": State.WORKING}
_SYNTHETIC = "[The previous response was interrupted"


class Gemini(Agent):
    label = "Gemini CLI"
    _conversation: str | None = None
    _size = _size_before_turn = -1

    def arrange(self, command: list[str]) -> list[str] | None:
        arguments = Arguments(command)
        if arguments.has(*_NO_CONVERSATION) or arguments.has_subcommand(_SUBCOMMANDS, ("-d", "--debug")):
            return None
        # No option adds a hook, but the user's settings may have it.
        hook.expect(self.folder, self.environment, "SHELLBOARD_GEMINI_FILE")
        if arguments.has("--session-id", "-r", "--resume", "--session-file"):
            self._conversation = arguments.uuid_after("--session-id", "-r", "--resume")
            return command
        self._conversation = str(uuid.uuid4())
        return [command[0], "--session-id", self._conversation, *command[1:]]

    def locate(self, pid: int, window_title: str) -> Transcript | None:
        started = hook.last_start(self.folder)
        if started and (started.source != "startup" or not self._conversation):  # else it may be one that it ran
            self._conversation = started.conversation
        if not (conversation := self._conversation):
            return None
        root = Path(self.environment.get("GEMINI_CLI_HOME") or self.home) / ".gemini/tmp"
        for path in sorted(root.glob(f"*/chats/session-*-{conversation[:8]}.jsonl"), reverse=True):
            if record_of(first_bytes(path).partition(b"\n")[0]).get("sessionId") == conversation:
                self._size = path.stat().st_size
                has_left = self._size == self._size_before_turn  # a whole turn was written elsewhere
                return Transcript("", root) if has_left else Transcript(conversation, root, path.parts[-3:])
        return Transcript(conversation, root)

    def state_in(self, window_title: str) -> State | None:
        if (state := _WINDOW_STATES.get(window_title[:1])) == State.WORKING:
            self._size_before_turn = self._size
        return state

    @staticmethod
    def parse(lines: Iterator[bytes]) -> Reading:
        state = None
        for record in map(record_of, lines):
            kind, content = record.get("type"), record.get("content")
            parts = mappings(content)
            text = text_of(content) or "".join(text_of(part.get("text")) for part in parts if not part.get("thought"))
            if kind == "error":
                state = state or State.ERROR
            elif kind == "user" and text and not text.startswith("<session_context>"):
                state = state or State.WORKING
            elif kind == "gemini" and not text.startswith(_SYNTHETIC):
                calls = [call.get("status") for call in mappings(record.get("toolCalls"))]
                is_over = all(status == "cancelled" for status in calls) and (calls or text)
                state = state or (State.WAITING if is_over else State.WORKING)
                if text.strip():
                    return Reading(state, summary=text)
            if state == State.WORKING:
                break
        return Reading(state or State.WAITING)
