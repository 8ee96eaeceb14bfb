"""A session's links, laid out for a person."""

import io
from typing import Any

from shellboard.site import Site


def short_id(session: dict[str, Any]) -> str:
    return str(session["session_id"][:8])


def link_lines(session: dict[str, Any], *, colour: bool) -> list[str]:
    bold, plain = ("\x1b[1m", "\x1b[m") if colour else ("", "")
    lines = [f"{bold}{session['name']}{plain} is session {short_id(session)}", ""]
    if not session["read_only"]:
        lines += ["Typing link (whoever has it can run commands as you):", session["share_url"], ""]
    lines += ["View link:", session["view_url"], ""]
    site = Site.parse(session["server"])
    if session["owner"]:
        lines += [f"It is also on the board: {site.url}/", ""]
    if site.scheme == "https" and not site.is_loopback:
        lines += [f"The {'view' if session['read_only'] else 'typing'} link, for a phone:"]
        lines += [*qr_code(session["share_url"], colour=colour), ""]
    return lines


def warnings(session: dict[str, Any]) -> list[str]:
    site = Site.parse(session["server"])
    found = []
    if problem := session["server_problem"]:
        advice = " Start it with `shellboard serve`." if site.is_loopback else ""
        found.append(f"The links will work once {site.url} can be reached: {problem.rstrip('.')}.{advice}")
    if site.scheme == "http" and not site.is_loopback:
        found.append(f"Browsers cannot decrypt at {site.url}: they need HTTPS or localhost.")
    return found


def qr_code(url: str, *, colour: bool) -> list[str]:
    import segno

    drawing = io.StringIO()
    segno.make(url, error="l").terminal(out=drawing, border=2, compact=True)
    # The code is drawn light on dark, so on a light terminal it needs its colours given.
    return [f"\x1b[97;40m{line}\x1b[m" if colour else line for line in drawing.getvalue().splitlines()]
