"""Claude Code."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

from shellboard.summaries.agents import hook
from shellboard.summaries.agents.base import Agent, Arguments, Transcript
from shellboard.summaries.card import Reading, State
from shellboard.summaries.files import mapping, mappings, record_of, text_of

_SUBCOMMANDS = """accept-program agents attach auth auto-mode config doctor gateway import install kill logs mcp plugin
    plugins purge respawn rm setup-token stop ultrareview update upgrade""".split()
_SWITCHES = "-d --debug --verbose --bare --safe-mode --chrome --no-chrome --ide --dangerously-skip-permissions".split()
_NO_CONVERSATION = "-p --print -h --help -v --version --bg --background --cloud --desktop".split()
_RESUMES = "-c --continue -r --resume --from-pr --teleport".split()
_NOT_PROMPTS = ("<command-", "<local-command-", "<bash-")
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_HOOK_FILE = "SHELLBOARD_HOOK_FILE"
_MANIFEST = {"name": "shellboard"}
_ASKING_TOOLS = ("AskUserQuestion",)
# Both titles are repeated near the end, so once one is found a custom one is not far.
_TITLE_BYTES, _MOST_TITLE_BYTES = 64 * 1024, 1024 * 1024


class Claude(Agent):
    label = "Claude Code"
    _conversation: str | None = None

    def arrange(self, command: list[str]) -> list[str] | None:
        arguments = Arguments(command)
        if arguments.has(*_NO_CONVERSATION) or arguments.has_subcommand(_SUBCOMMANDS, _SWITCHES):
            return None
        plugin = self.folder / "plugin"  # a second --settings would replace the user's own
        hook.expect(self.folder, self.environment, _HOOK_FILE)
        for name, content in {
            "hooks/hooks.json": hook.settings(_HOOK_FILE),
            ".claude-plugin/plugin.json": _MANIFEST,
        }.items():
            (plugin / name).parent.mkdir(parents=True)
            (plugin / name).write_text(json.dumps(content))
        added = [f"--plugin-dir={plugin}"]
        if arguments.has("--session-id") or (arguments.has(*_RESUMES) and not arguments.has("--fork-session")):
            self._conversation = arguments.uuid_after("--session-id") or arguments.uuid_after("-r", "--resume")
        else:
            self._conversation = str(uuid.uuid4())
            added += ["--session-id", self._conversation]
        return [command[0], *added, *command[1:]]

    def locate(self, pid: int, window_title: str) -> Transcript | None:
        projects = self.directory / (self.environment.get("CLAUDE_CONFIG_DIR") or self.home / ".claude") / "projects"
        if started := hook.last_start(self.folder):
            conversation, path, _ = started
            is_its_own = path.name == f"{conversation}.jsonl" and path.parent.name != ".."
            if is_its_own and path.parent.parent.resolve() == projects.resolve() and path.exists():
                return Transcript(conversation, projects, (path.parent.name, path.name))
        elif not (conversation := self._conversation or ""):
            return None
        found = next(projects.glob(f"*/{conversation}.jsonl"), None)
        return Transcript(conversation, projects, found.parts[-2:] if found else ())

    @staticmethod
    def parse(lines: Iterator[bytes]) -> Reading:
        state, summary, scanned = None, None, 0
        titles: dict[str, str] = {}
        for line in lines:
            scanned += len(line)
            has_turn = state == State.WORKING or summary is not None
            if has_turn and ("customTitle" in titles or scanned > (_TITLE_BYTES if titles else _MOST_TITLE_BYTES)):
                break
            record = record_of(line) if not has_turn or b'-title"' in line[:200] else {}
            if (name := _TITLES.get(text_of(record.get("type")))) and text_of(record.get(name)):
                titles.setdefault(name, record[name])
            elif not has_turn and not any(map(record.get, ("isSidechain", "isMeta", "isCompactSummary"))):
                state = state or _state_after(record)
                if record.get("type") == "assistant" and not record.get("isApiErrorMessage"):
                    summary = _text(record) or None
        return Reading(state or State.WAITING, titles.get("customTitle") or titles.get("aiTitle"), summary)


def _text(record: dict[str, Any]) -> str:
    content = mapping(record.get("message")).get("content")
    blocks = (text_of(block.get("text")) for block in mappings(content) if block.get("type") == "text")
    return (text_of(content) or "\n".join(blocks)).strip()


def _state_after(record: dict[str, Any]) -> State | None:
    message, kind = mapping(record.get("message")), record.get("type")
    if kind == "user" and not (text := _text(record)).startswith(_NOT_PROMPTS):
        return State.WAITING if text.startswith("[Request interrupted") else State.WORKING
    if kind != "assistant":
        return None
    if record.get("isApiErrorMessage"):
        return State.ERROR
    if any(block.get("name") in _ASKING_TOOLS for block in mappings(message.get("content"))):
        return State.WAITING
    # A thinking line carries the turn's stop reason too, before the reply is in the file.
    is_over = message.get("stop_reason") not in (None, "tool_use", "pause_turn") and _text(record)
    return State.WAITING if is_over else State.WORKING
