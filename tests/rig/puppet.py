"""A stand-in for Claude Code, for tests that need exact control. `scripts/test --agents` runs the real one."""

import base64
import json
import sys
import uuid
from pathlib import Path

from tests.rig.stack import Machine, wait_for
from tests.rig.viewer import Watcher

# It records how it was started, then runs each line of its input as a shell command.
_PROGRAM = f"""#!{sys.executable}
import base64, json, os, sys
os.system("stty -echo")
with open(os.environ["STARTED"] + ".new", "w") as file:
    json.dump([sys.argv[1:], dict(os.environ)], file)
os.rename(file.name, os.environ["STARTED"])
for line in sys.stdin:
    os.system(base64.b64decode(line))
"""


class Puppet:
    def __init__(
        self, machine: Machine, *arguments: str, flags: tuple[str, ...] = ("--summaries",), cwd: Path | None = None
    ) -> None:
        program, started = machine.home / "claude", machine.home / uuid.uuid4().hex
        if not program.exists():
            program.write_text(_PROGRAM)
            program.chmod(0o755)
        environment = machine.environment | {"STARTED": str(started), "CLAUDE_CODE_SESSION_ID": "the caller's"}
        self.session = machine.run(str(program), *arguments, flags=flags, env=environment, cwd=cwd or machine.home)
        self.id = self.session["session_id"]
        wait_for(started.exists)
        self.arguments, self.environment = json.loads(started.read_text())
        self.project = machine.home / ".claude/projects/project"
        self.project.mkdir(parents=True, exist_ok=True)
        self.conversation = self.arguments[2] if "--session-id" in self.arguments else ""
        self.watcher = Watcher(self.session["share_url"])

    @property
    def transcript(self) -> Path:
        return self.project / f"{self.conversation}.jsonl"

    def run(self, command: str) -> None:
        self.watcher.type(base64.b64encode(command.encode()) + b"\r")

    def signal(self, fields: str) -> None:
        self.run(rf"printf '\033]7501;state={fields}:app=claude-code\007'")

    def write(self, **record: object) -> None:
        with self.transcript.open("a") as file:
            print(json.dumps(record), file=file)

    def prompt(self) -> None:
        self.write(type="user", message={"content": "A prompt"})
        self.signal("working")

    def reply(self, text: str) -> None:
        self.write(type="assistant", message={"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"})
        self.signal("done")

    def start_conversation(self, path: Path | None = None) -> None:
        """As /clear does: by the hook that it was given."""
        self.conversation = str(uuid.uuid4())
        hooks = json.loads(Path(self.arguments[0].partition("=")[2], "hooks/hooks.json").read_text())
        said = json.dumps({"session_id": self.conversation, "transcript_path": str(path or self.transcript)})
        self.run(f"echo '{said}' | ({hooks['hooks']['SessionStart'][0]['hooks'][0]['command']}); echo cleared")

    def close(self) -> None:
        self.watcher.close()
