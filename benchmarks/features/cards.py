"""From the end of an agent's turn to its card on an open board, and the cost of a transcript's size."""

from functools import partial
from pathlib import Path

from benchmarks.features.stage import Figures, Stage, timed
from shellboard.summaries.agents.claude import Claude
from tests.rig.puppet import Puppet
from tests.rig.stack import ROOT


def measure(stage: Stage) -> Figures:
    turn = (ROOT / "tests/transcripts/claude/finished.jsonl").read_bytes()
    for label, size in (("20 kB", 20_000), ("200 MB", 200_000_000)):
        agent = Puppet(stage.machine)
        agent.transcript.write_bytes(turn * -(-size // len(turn)))
        yield f"Reading a {label} transcript, ms", timed(partial(_read, agent.transcript), 200)
        samples = []
        for number in range(20):
            stage.until_shown("Working", agent.prompt)
            text = f"Reply {number} of {label}."
            samples.append(stage.until_shown(text, partial(agent.reply, text)))
        yield f"Turn end to card on screen, {label} transcript, ms", samples
        agent.close()
        stage.machine.cli("kill", agent.id)
        agent.transcript.unlink()


def _read(path: Path) -> None:
    agent = Claude({}, path.parent, path.parent)
    assert agent.read(agent.transcript_at(path)).summary
