import json
import os
import subprocess
import uuid
from dataclasses import asdict
from pathlib import Path
from random import Random

import pytest

from shellboard.screen.emulator import Emulator
from shellboard.screen.status import ProgramStatus
from shellboard.summaries.agents import AGENTS
from shellboard.summaries.files import lines_backwards, regular_file
from shellboard.summaries.place import place_of
from tests.rig.stack import ROOT, SHELLBOARD
from tests.rig.viewer import USUAL_SIZE

FOLDER = ROOT / "tests/transcripts"
EXPECTED = {
    (agent, FOLDER / agent / f"{name}.jsonl"): {key: card[key] for key in ("title", "summary", "state")}
    for agent in AGENTS
    for name, card in json.loads((FOLDER / agent / "expected.json").read_text()).items()
}
each_transcript = pytest.mark.parametrize(("name", "path"), EXPECTED, ids=lambda value: Path(value).stem)
ID = str(uuid.UUID(int=1))


def make(name, home):
    return AGENTS[name]({"HOME": str(home), "CODEX_HOME": str(FOLDER / "codex")}, home, home / "session")


def read(name, path):
    agent = make(name, path.parent)
    return asdict(agent.read(agent.transcript_at(path)))


@each_transcript
def test_preview_gives_the_expected_card(name, path):
    printed = subprocess.check_output([SHELLBOARD, "preview", "--agent", name.upper(), path, "--json"])
    assert json.loads(printed) == EXPECTED[name, path]


@each_transcript
def test_a_torn_line_unknown_records_and_other_line_ends_change_nothing(name, path, tmp_path):
    strange = (
        b'\n{"type":"novel","message":7,"payload":[]}\n[1]\n\xff\n' + b"[" * 100_000 + b'\n{"type":"assistant","mess'
    )
    (copy := tmp_path / path.name).write_bytes(
        b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n") + strange
    )
    assert read(name, copy) == EXPECTED[name, path]


@pytest.mark.parametrize("name", AGENTS)
def test_fields_of_any_type_break_nothing_and_thoughts_never_show(name, tmp_path):
    random = Random(1)

    def mangled(value):
        if random.random() < 0.05:
            return random.choice([None, 1, "x", [], {}, [[]], [{}], True])
        if isinstance(value, dict):
            return {key: mangled(item) for key, item in value.items()}
        return [mangled(item) for item in value] if isinstance(value, list) else value

    for path in (path for agent, path in EXPECTED if agent == name):
        records = [json.loads(line) for line in path.read_bytes().splitlines()]
        for cut in range(len(records)):
            (copy := tmp_path / "copy").write_text("\n".join(json.dumps(mangled(each)) for each in records[:cut]))
            card = read(name, copy)
            assert not any(private in str(card) for private in ("PRIVATE-THOUGHT", "sleep 45", "touch marker"))
            assert card["state"] != "working" or card["summary"] is None


def test_lines_come_back_in_reverse_whatever_their_length(tmp_path):
    random = Random(1)
    for _ in range(30):
        lines = [bytes([65 + n]) * random.choice([0, 1, 65535, 65536, 200_000]) for n in range(random.randrange(1, 8))]
        (tmp_path / "file").write_bytes(b"\n".join(lines))
        with regular_file(tmp_path, "file") as file:
            assert list(lines_backwards(file)) == lines[::-1]


def test_only_the_tail_of_a_huge_transcript_is_read(tmp_path, monkeypatch):
    source, counts, pread = FOLDER / "claude/finished.jsonl", [], os.pread
    with (path := tmp_path / "huge.jsonl").open("wb") as file:
        file.seek(200_000_000)
        file.write(source.read_bytes() * 100)
    monkeypatch.setattr(os, "pread", lambda *arguments: counts.append(arguments[1]) or pread(*arguments))
    assert read("claude", path) == EXPECTED["claude", source]
    assert sum(counts) <= 128 * 1024


@pytest.mark.parametrize(
    "command",
    [
        *("claude -p hi", "claude --model x --print", "claude -cp x", "claude mcp list", "claude --debug mcp"),
        *("claude --settings=x doctor", "claude --version", "codex exec x", "codex -m x login", "gemini -p x"),
    ],
)
def test_commands_with_no_conversation_are_left_alone(command, tmp_path):
    assert make(command.split()[0], tmp_path).arrange(command.split()) is None


@pytest.mark.parametrize(
    ("arguments", "gets_an_id"),
    [
        *((fresh, True) for fresh in ("", "--model update", "hello", "-c --fork-session", "-- -p")),
        *((known, False) for known in ("-c", "--resume", f"--resume={ID}", f"--session-id {ID}")),
    ],
)
def test_claude_gets_an_id_only_where_it_would_take_one(arguments, gets_an_id, tmp_path):
    _, plugin, *rest = (agent := make("claude", tmp_path)).arrange(["claude", *arguments.split()])
    assert plugin.startswith("--plugin-dir=")
    assert rest[2 * gets_an_id :] == arguments.split()
    assert bool(agent.locate(0, "")) == (gets_an_id or ID in arguments)


@pytest.mark.parametrize("trick", ["elsewhere", "another's", "link", "linked folder", "fifo", "dots", "no id", "none"])
def test_only_a_conversations_own_regular_file_is_read(trick, tmp_path):
    (project := tmp_path / ".claude/projects/project").mkdir(parents=True)
    (outside := tmp_path / ".claude").joinpath(name := f"{ID}.jsonl").write_bytes(
        text := (FOLDER / "claude/finished.jsonl").read_bytes()
    )
    (project / "other.jsonl").write_bytes(text)
    reported = {"elsewhere": outside / name, "another's": project / "other.jsonl", "dots": project.parent / ".." / name}
    prepare = {
        "link": lambda: (project / name).symlink_to(outside / name),
        "linked folder": lambda: project.with_name("linked").symlink_to(outside),
        "fifo": lambda: os.mkfifo(project / name),
        "none": lambda: (project / name).write_bytes(text),
    }
    prepare.get(trick, str)()
    (agent := make("claude", tmp_path)).arrange(["claude", "-c"])
    said = {
        "session_id": "other" if trick == "no id" else ID,
        "transcript_path": str(reported.get(trick, project / name)),
    }
    (tmp_path / "session/started.json").write_text(json.dumps(said))
    try:
        summary = (found := agent.locate(0, "")) and found.names and agent.read(found).summary
    except OSError:
        summary = None
    assert bool(summary) == (trick == "none")


def test_the_status_of_a_real_claude_code_is_followed_without_its_message():
    status, seen, emulator = ProgramStatus(), [], Emulator(USUAL_SIZE, 0)
    emulator.on_unknown_command(lambda command: status.report(command[5:]) or seen.append(status.current))
    for byte in (ROOT / "tests/captures/claude_osc7501_30x100.raw").read_bytes():
        emulator.feed(bytes([byte]))
    assert seen[1:6] == [("idle", ""), ("working", ""), ("blocked", "permission"), ("working", ""), ("done", "")]


def test_the_branch_of_a_worktree_and_of_a_detached_head(tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "tree/deep").mkdir(parents=True)
    (tmp_path / "tree/.git").write_text("gitdir: ../store\n")
    for head, branch in (("ref: refs/heads/fix/leap\x1b\r\n", "fix/leap"), ("3f2a9c8b7d6e5f4a\n", "3f2a9c8b")):
        (tmp_path / "store/HEAD").write_text(head)
        assert place_of(tmp_path / "tree/deep")[1] == branch


def test_gemini_drops_its_text_when_a_turn_went_to_a_conversation_that_it_cannot_find(tmp_path):
    text = (FOLDER / "gemini/finished.jsonl").read_text()
    conversation = json.loads(text.splitlines()[0])["sessionId"]
    (chats := tmp_path / ".gemini/tmp/project/chats").mkdir(parents=True)
    (chats / f"session-1-{conversation[:8]}.jsonl").write_text(text)
    (agent := make("gemini", tmp_path)).arrange(["gemini", "--session-id", conversation])
    assert agent.read(agent.locate(0, "")).summary
    agent.state_in("✦  Working…")
    assert agent.locate(0, "").conversation == ""
