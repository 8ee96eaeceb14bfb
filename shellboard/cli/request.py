"""`request`: ask for approval, wait, stream the filtered output, and pass on the exit status."""

import asyncio
import os
import select
import stat
import sys
from pathlib import Path
from typing import Any, BinaryIO

from shellboard.broker.client import surroundings
from shellboard.errors import UserError
from shellboard.mcp.broker_link import BrokerLink
from shellboard.text import parse_duration

_NOT_RUN = 125  # as `env` and `timeout` exit when the failure is their own
_LONGEST = 24 * 3600
_PAIRS = {
    "environment": "--env VARIABLE=CREDENTIAL",
    "file": "--file NAME=CREDENTIAL",
    "argument": "--argument NAME=CREDENTIAL",
}


def request_command(words: list[str], **options: Any) -> int:
    if not options["input_file"] and _has_input():
        raise UserError("Its input must be approved too. Add `--input -` to pass it on, or `< /dev/null`.", _NOT_RUN)
    slots = [
        _slot(injection, *_pair(given, usage), words)
        for injection, usage in _PAIRS.items()
        for given in options[injection]
    ]
    if options["stdin"]:
        slots.append({"name": "stdin", "credential": options["stdin"], "injection": "stdin"})
    command = {
        "program": words[0],
        "arguments": words[1:],
        "directory": surroundings()["directory"],
        "environment": dict(_pair(given, "--set VARIABLE=VALUE") for given in options["variables"]),
        "stdin": _text_of(options["input_file"]),
        "slots": slots,
        "timeout": _seconds(options["timeout"]),
    }
    terms = {
        "name": Path(words[0]).name,
        "reason": options["reason"][:2000],
        "expires_in": _seconds(options["expires"]),
    }
    try:
        return asyncio.run(_ask(command=command, verbatim=not os.isatty(1), **terms))
    except UserError as error:
        raise UserError(str(error).partition(": ")[2] or str(error), max(error.exit_code, _NOT_RUN)) from error
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os._exit(141)


async def _ask(**request: object) -> int:
    link = BrokerLink()
    draft = await link.call("request_streamed", **request)
    print(f"Waiting for approval: {draft['console_url']}", file=sys.stderr, flush=True)
    while draft["state"] == "pending":
        draft = await link.call("get_approval", id=draft["id"], wait_ms=30_000)
    if not draft["run_id"]:
        print(f"Not run: {draft['state']}. {draft['decision_note'] or ''}".strip(), file=sys.stderr)
        return _NOT_RUN
    cursor = 0
    run: dict[str, Any] = {"result_status": None}
    while not run["result_status"]:
        run = await link.call("read_streamed", id=draft["run_id"], cursor=cursor)
        cursor += sys.stdout.buffer.write(run["data"].encode("latin-1"))
        sys.stdout.buffer.flush()
    if run["result_status"] in ("ok", "exit_status"):
        return int(run["exit_code"])
    print(f"The run did not finish: {run['result_status'].replace('_', ' ')}.", file=sys.stderr)
    return 124 if run["result_status"] == "timeout" else _NOT_RUN


def _has_input() -> bool:
    """A pipe that stays open and empty, as under an agent or a CI job, is none."""
    mode = os.fstat(0).st_mode
    is_ready = (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)) and select.select([0], [], [], 0.1)[0]
    return bool(is_ready and os.read(0, 1))


def _pair(given: str, usage: str) -> tuple[str, str]:
    name, equals, value = given.partition("=")
    if not equals:
        raise UserError(f"{given!r} has no =. Write {usage}.", _NOT_RUN)
    return name.strip(), value


def _slot(injection: str, name: str, credential: str, words: list[str]) -> dict[str, str]:
    """A file that no argument takes has its path put in the variable of that name."""
    is_variable = injection == "environment" or (injection == "file" and f"{{{{secret:{name}}}}}" not in words)
    return {"name": name, "credential": credential, "injection": injection, "variable": name * is_variable}


def _text_of(file: BinaryIO | None) -> str:
    return file.read(1024 * 1024).decode(errors="surrogateescape") if file else ""  # the broker refuses far less


def _seconds(duration: str) -> int:
    if (seconds := parse_duration(duration)) > _LONGEST:
        raise UserError(f"{duration!r} is too long. The most is 24h.", _NOT_RUN)
    return max(round(seconds), 1)
