"""`preview`: what would be on a card."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from shellboard.broker.client import BrokerNotRunningError, request
from shellboard.errors import UserError


def preview_transcript(agent_name: str, file: Path, *, as_json: bool) -> None:
    from shellboard.summaries.agents import AGENTS
    from shellboard.summaries.files import lines_backwards, record_of, regular_file

    agent = AGENTS[agent_name](dict(os.environ), Path(), Path())
    try:
        transcript = agent.transcript_at(file.resolve())
        with regular_file(transcript.root, *transcript.names) as opened:
            if not any(map(record_of, lines_backwards(opened))):
                raise UserError(f"{file} is not a transcript: no line of it is a JSON object.")
        _show(asdict(agent.read(transcript)), as_json=as_json)
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}.") from error


def preview_session(session_id: str, *, as_json: bool) -> None:
    try:
        _show(request("preview", id=session_id, start=False), as_json=as_json)
    except BrokerNotRunningError:
        raise UserError("No session is running. For a transcript, give --agent too.") from None


def preview_terminal() -> None:
    from shellboard.summarizer.minimise import MOST_READ, minimise

    tail = b""
    while data := sys.stdin.buffer.read(MOST_READ):
        tail = (tail + data)[-MOST_READ - 1 :]
    sys.stdout.buffer.write(minimise(tail).encode())


def _show(card: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(card))
    else:
        print("\n".join(f"{name.capitalize():9}{value or '–'}" for name, value in card.items()))
