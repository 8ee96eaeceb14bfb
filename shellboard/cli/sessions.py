"""`list`, `link`, `kill` and `broker stop`."""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from shellboard.broker.client import BrokerNotRunningError, open_request, request
from shellboard.cli.banner import link_lines, short_id, warnings
from shellboard.errors import UserError
from shellboard.home import home
from shellboard.text import one_line, short_duration


def print_sessions(*, as_json: bool) -> None:
    try:
        # Only a broker can settle what an earlier one left behind.
        sessions = request("list", start=any((home() / "sessions").glob("*.json")))["sessions"]
    except BrokerNotRunningError:
        sessions = []
    if as_json:
        print(json.dumps(sessions))
    elif not sessions:
        print("No sessions. Start one with `shellboard run -- COMMAND`.")
    else:
        rows = [("ID", "PRESENCE", "AGE", "VIEWERS", "NAME", "FOLDER"), *map(_row, sessions)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())


def _row(session: dict[str, Any]) -> tuple[str, ...]:
    presence = session["presence"]
    if session["exit_code"] is not None:
        presence += f" ({session['exit_code']})"
    elif session["closes_at"]:
        presence += f", closes in {short_duration(session['closes_at'] - time.time())}"
    age = short_duration(time.time() - session["created_at"])
    folder = Path(session["directory"])
    folder = "~" / folder.relative_to(Path.home()) if folder.is_relative_to(Path.home()) else folder
    return short_id(session), presence, age, str(session["viewers"]), session["name"], one_line(str(folder), 200)


def exit_status_of(session_id: str) -> int | None:
    with suppress(BrokerNotRunningError, UserError):
        rows = request("list", start=False)["sessions"]
        return next((row["exit_code"] for row in rows if row["session_id"] == session_id), None)
    return None


def print_links(session_id: str, *, rotate: bool, as_json: bool) -> None:
    session = request("link", id=session_id, rotate=rotate)
    if as_json:
        print(json.dumps(session))
    else:
        print("\n".join(link_lines(session, colour=sys.stdout.isatty())))
        if rotate:
            print("The old links no longer work.")
    for warning in warnings(session):
        print(warning, file=sys.stderr)


def kill_session(session_id: str) -> None:
    session = request("kill", id=session_id)
    verb = "Ended" if session["was_running"] else "Removed"
    print(f"{verb} {session['name']} ({short_id(session)}).")


def stop_broker() -> None:
    try:
        status, connection = open_request("stop", start=False)
    except BrokerNotRunningError:
        print("The broker is not running.")
        return
    with connection:
        connection.recv(1)
    count = status["running"]
    print("Stopped the broker" + (f" and {count} running session{'s' * (count != 1)}." if count else "."))
