"""`login`, `logout`, `whoami` and `permissions`."""

import json
import socket
import sys
from contextlib import suppress

from shellboard.account import Account, set_summaries_by_default, site_for_sessions, summaries_by_default
from shellboard.broker.client import BrokerNotRunningError, request
from shellboard.cli.banner import qr_code, short_id
from shellboard.errors import UserError
from shellboard.protocol.consents import CONSENTS
from shellboard.rest_client import ServerError, call
from shellboard.site import Site
from shellboard.text import one_line


def machine_name(given: str | None = None) -> str:
    return one_line(given or socket.gethostname().partition(".")[0]) or "machine"


def log_in(server: str | None, name: str | None) -> None:
    from shellboard.linking import Linking

    if (account := Account.load()) and standing(account) != "revoked":
        raise UserError(f"{_describe(account)} To link it anew, run `shellboard logout` first.")
    site = Site.parse(server) if server else site_for_sessions()
    linking = Linking(site, machine_name(name))
    linking.ask()
    link = f"{site.url}/link#{linking.code}"
    print(f"To link this machine, open this in a browser, on any device:\n\n{link}\n")
    if site.scheme == "https" and not site.is_loopback:
        print("\n".join(qr_code(link, colour=sys.stdout.isatty())), end="\n\n")
    print(f"Or go to Machines and paste the code {linking.code}. Waiting…", flush=True)
    if not (account := linking.wait()):
        raise UserError("Nobody approved this machine in time. Run `shellboard login` again.")
    finish_linking(account)


def finish_linking(account: Account) -> None:
    account.save()
    _tell_broker()
    print(f"{_describe(account)} Its sessions are on your board.", flush=True)


def log_out() -> None:
    if not (account := Account.load()):
        print("This machine is not linked.")
        return
    try:
        call(Site.parse(account.site_url), "DELETE", "api/v1/host/", account.token)
    except ServerError as error:
        if error.status != 401:
            print(f"The server was not told, so revoke this machine on its Machines page. {error}", file=sys.stderr)
    Account.forget()
    _tell_broker()
    print("Unlinked. Running sessions have new links, and are off the board.")


def who_am_i(*, as_json: bool) -> int:
    account = Account.load()
    found = standing(account) if account else "unlinked"
    if as_json:
        names = {"user": "user", "team": "team_name", "machine": "machine_name", "server": "site_url"}
        print(json.dumps({"standing": found} | {key: getattr(account, name, None) for key, name in names.items()}))
    elif account:
        notes = {"revoked": " But it was revoked: run `shellboard login`.", "unknown": " The server does not answer."}
        print(_describe(account) + notes.get(found, ""))
    else:
        print("This machine is not linked. `shellboard login` links it.")
    return int(found in ("unlinked", "revoked"))


def change_permissions(session_id: str, wanted: dict[str, bool], *, as_json: bool) -> None:
    session = request("permissions", id=session_id, consents=wanted)
    if as_json:
        print(json.dumps(session["consents"]))
        return
    print(f"{session['name']} ({short_id(session)})")
    for kind, granted in session["consents"].items():
        state = "on" if granted else "off (forbidden by your team)" if kind in session["forbidden"] else "off"
        print(f"  {CONSENTS[kind]:16}{state}")


def change_defaults(wanted: dict[str, bool]) -> None:
    if wanted.keys() - {"summaries"}:
        raise UserError("Only --summaries can be a default. The others are granted session by session.")
    if wanted:
        set_summaries_by_default(on=wanted["summaries"])
    print(f"New sessions on this machine start with summaries {'on' if summaries_by_default() else 'off'}.")


def _describe(account: Account) -> str:
    whose = f"{account.user} in {account.team_name} at {account.site_url}"
    return f"This machine, {account.machine_name}, is linked to {whose}."


def standing(account: Account) -> str:
    try:
        call(Site.parse(account.site_url), "GET", "api/v1/host/", account.token)
    except ServerError as error:
        return "revoked" if error.status == 401 else "unknown"
    return "linked"


def _tell_broker() -> None:
    with suppress(BrokerNotRunningError):
        request("account", start=False)
