"""`run` and its short forms."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from shellboard.account import site_for_sessions, summaries_by_default
from shellboard.broker.client import open_request, shell_of, surroundings
from shellboard.cli.banner import link_lines, short_id, warnings
from shellboard.errors import UserError
from shellboard.text import MAX_NAME_LENGTH, one_line, parse_duration

_DEFAULT_SIZE = (30, 100)


class Options(NamedTuple):
    name: str | None = None
    read_only: bool = False
    foreground: bool = False
    auto_close: str | None = None
    as_json: bool = False
    summaries: bool | None = None


def at_a_terminal() -> bool:
    return os.isatty(0) and os.isatty(1)


def run_short_form(command: list[str]) -> int:
    return run_command(command, Options(foreground=at_a_terminal()))


def run_command(command: list[str], options: Options, environment: Mapping[str, str] = os.environ) -> int:
    command = command or [shell_of(environment)]
    piped = options.foreground and not at_a_terminal()
    session, connection = open_request(
        "run",
        launch={"command": command, **surroundings(), "environment": dict(environment)},
        name=_name(options.name, command[0]),
        site=site_for_sessions().url,
        summaries=summaries_by_default() if options.summaries is None else options.summaries,
        size=_size(),
        read_only=options.read_only,
        auto_close=None if options.auto_close is None else parse_duration(options.auto_close),
        pipe=piped,
    )
    output = session.pop("output", None)
    is_live = output is None
    with connection:
        if options.as_json:
            print(json.dumps({"share_url": None, "view_url": None, **session}), flush=True)
        if not options.foreground:
            return _announce(session, sys.stdout, options) if is_live else _report_early_exit(session, output)
        if piped:
            from shellboard.cli.piped import stream

            if is_live:
                _announce(session, sys.stderr, options)
            return stream(session["session_id"], connection)
    from shellboard.cli.viewer.attach import attach_here

    banner = [*link_lines(session, colour=True), *warnings(session)] if is_live and not options.as_json else []
    return attach_here(session["session_id"], banner)


def _announce(session: dict[str, Any], file: TextIO, options: Options) -> int:
    if not options.as_json:
        print("\n".join(link_lines(session, colour=file.isatty())), file=file)
        print(f"Open it here with `shellboard attach {short_id(session)}`.", file=file, flush=True)
    if options.summaries and not session["consents"]["summaries"]:
        print("Summaries are off: your team forbids them.", file=sys.stderr)
    for warning in warnings(session):
        print(warning, file=sys.stderr)
    return 0


def _report_early_exit(session: dict[str, Any], output: str) -> int:
    status: int = session["exit_code"]
    lines = ["".join(filter(str.isprintable, line)) for line in output.strip("\n").splitlines()]
    ending = " Its screen showed:" if lines else ""
    print(f"{session['name']} exited at once with status {status}, so it has no link.{ending}", file=sys.stderr)
    for line in lines:
        print(f"  {line}", file=sys.stderr)
    return status


def _name(given: str | None, program: str) -> str:
    if given is None:
        return one_line(Path(program).name) or "terminal"
    name = one_line(given, MAX_NAME_LENGTH + 1)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise UserError(f"--name takes 1 to {MAX_NAME_LENGTH} visible characters.")
    return name


def _size() -> tuple[int, int]:
    if os.isatty(1) and all(size := os.get_terminal_size(1)):
        return size.lines - 1, size.columns  # `attach` keeps one line for its status
    return _DEFAULT_SIZE
