"""Codex. It takes no conversation id, so its transcripts are those that its own processes hold open."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

import psutil

from shellboard.summaries.agents.base import Agent, Arguments, Transcript
from shellboard.summaries.card import Reading, State
from shellboard.summaries.files import first_bytes, lines_backwards, mapping, mappings, record_of, regular_file, text_of

_SUBCOMMANDS = """agents app app-server apply archive cloud completion debug delete doctor e exec exec-server features
    help login logout mcp mcp-server plugin queue remote-control review sandbox unarchive update""".split()
_SWITCHES = "--oss --search --no-alt-screen --no-daemon --strict-config --approve-for-me".split()
_STATES = {"task_started": State.WORKING, "task_complete": State.WAITING, "turn_aborted": State.WAITING}
_ID_LENGTH = 36
_INDEX = "session_index.jsonl"


class Codex(Agent):
    label = "Codex"

    @cached_property
    def _named_in_window(self) -> set[str]:
        return set()

    @property
    def _home(self) -> Path:
        return self.directory / (self.environment.get("CODEX_HOME") or self.home / ".codex")

    def arrange(self, command: list[str]) -> list[str] | None:
        arguments = Arguments(command)
        if arguments.has("-h", "--help", "-V", "--version", "--remote", "--cloud"):
            return None
        if arguments.has_subcommand(_SUBCOMMANDS, _SWITCHES):
            return None
        # In the shared daemon, nothing would say which of its conversations is this terminal's.
        needs_switch = not arguments.has("--no-daemon") and b"--no-daemon" in self._help(command[0])
        return [command[0], *["--no-daemon"] * needs_switch, *command[1:]]

    def locate(self, pid: int, window_title: str) -> Transcript | None:
        """It keeps a conversation open after leaving it, but takes that one's name out of the window's title."""
        root = (self._home / "sessions").resolve()
        paths = [path for path in _open_files(pid) if path.is_relative_to(root) and path.match("rollout-*.jsonl")]
        paths = [path for path in paths if _is_the_users(path)]
        paths.sort(key=lambda path: -path.stat().st_mtime_ns)
        for path in paths:
            transcript = Transcript(path.stem[-_ID_LENGTH:], root, path.relative_to(root).parts)
            if (title := self.title_of(transcript)) and title[:16] in window_title:
                self._named_in_window.add(transcript.conversation)
            elif transcript.conversation in self._named_in_window:
                continue
            return transcript
        return Transcript("", root) if paths else None

    def transcript_at(self, path: Path) -> Transcript:
        conversation = re.search(rb'"id": ?"([0-9a-f-]{36})"', first_bytes(path))
        return Transcript(conversation[1].decode() if conversation else "", path.parent, (path.name,))

    def title_of(self, transcript: Transcript) -> str | None:
        """The index is in Codex's home, or for a copied transcript near it."""
        root = transcript.root
        places = chain(
            (up / _INDEX for up in (root, *root.parents[:4])), root.glob(f"*/{_INDEX}"), [self._home / _INDEX]
        )
        index = next(filter(Path.is_file, places), root / _INDEX)
        with suppress(OSError), regular_file(index.parent, index.name) as file:
            records = (record_of(line) for line in lines_backwards(file) if transcript.conversation.encode() in line)
            return next(
                (text_of(r.get("thread_name")) for r in records if r.get("id") == transcript.conversation), None
            )
        return None

    @staticmethod
    def parse(lines: Iterator[bytes]) -> Reading:
        state = None
        for record in map(record_of, lines):
            payload = mapping(record.get("payload"))
            if not state and record.get("type") == "event_msg":
                state = _STATES.get(text_of(payload.get("type")))
                state = State.ERROR if state and payload.get("error") else state
            if state == State.WORKING:
                break
            if record.get("type") == "response_item" and payload.get("role") == "assistant":
                blocks = (block for block in mappings(payload.get("content")) if block.get("type") == "output_text")
                if text := "\n".join(text_of(block.get("text")) for block in blocks).strip():
                    return Reading(state or State.WORKING, summary=text)
        return Reading(state or State.WAITING)

    def _help(self, program: str) -> bytes:
        """An older Codex has no daemon, and would refuse the switch."""
        with suppress(OSError, subprocess.SubprocessError):
            return subprocess.check_output(
                [program, "--help"],
                input=b"",
                stderr=subprocess.STDOUT,
                env=self.environment,
                cwd=self.directory,
                timeout=5,
            )
        return b""


def _open_files(pid: int) -> Iterator[Path]:
    """Of the launcher and its child. Anything deeper is a command that the agent runs."""
    with suppress(psutil.Error):
        for process in (launcher := psutil.Process(pid), *launcher.children()):
            with suppress(psutil.Error):
                yield from (Path(file.path) for file in process.open_files())


def _is_the_users(path: Path) -> bool:
    """The first line may be longer than is read, so it is not parsed."""
    return b'"subagent"' not in first_bytes(path)[:2000].partition(b'"base_instructions"')[0]
