"""`attach`: finding the session, and saying how the stay ended."""

import asyncio
import getpass
import os
import sys
from functools import partial

from shellboard.broker.client import open_request
from shellboard.cli.banner import link_lines, short_id
from shellboard.cli.run import at_a_terminal
from shellboard.cli.sessions import exit_status_of
from shellboard.cli.viewer.attachment import DETACHED, Attachment, Outcome, finished
from shellboard.cli.viewer.connections import Connect, through_broker, through_relay
from shellboard.errors import UserError
from shellboard.protocol import ProtocolError
from shellboard.protocol.keys import SessionKeys
from shellboard.protocol.links import keys_in, parse_link
from shellboard.site import Site


def attach_to(target: str) -> int:
    if not at_a_terminal():
        raise UserError("`attach` needs a terminal for its input and output. Over SSH, use `ssh -t`.")
    if target == "-":
        target = getpass.getpass("Paste the link (it is not shown): ")
    if "/" not in target:
        return attach_here(target, [])
    try:
        site_url, keys = parse_link(target)
    except ProtocolError as error:
        raise UserError(f"Cannot open that link: {error}. Copy the whole link, and put it in quotes.") from error
    outcome = _stay(partial(through_relay, Site.parse(site_url), keys.session_id), keys, [], [])
    print(outcome.message, file=sys.stderr)
    return outcome.exit_code


def attach_here(session_id: str, banner: list[str]) -> int:
    session, connection = open_request("attach", id=session_id)
    keys = keys_in(session["session_id"], session["desk_keys"])
    outcome = _stay(partial(through_broker, connection), keys, link_lines(session, colour=True), banner)
    if outcome == DETACHED:
        outcome = Outcome(0, f"{outcome.message} Return with `shellboard attach {short_id(session)}`.")
    elif (status := exit_status_of(keys.session_id)) is not None:
        outcome = finished(status)  # a stream that `kill` cut short does not say so itself
    print(outcome.message, file=sys.stderr)
    return outcome.exit_code


def _stay(connect: Connect, keys: SessionKeys, links: list[str], banner: list[str]) -> Outcome:
    if os.environ.get("SHELLBOARD_SESSION") == keys.session_id:
        raise UserError("You are inside that session already.")

    async def stay() -> Outcome:
        return await Attachment(connect, keys, links, is_local=bool(links)).run(banner)

    return asyncio.run(stay())
