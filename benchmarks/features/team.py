"""A team's pages, API and tools, at a usual size and at ten times that."""

import json
import secrets
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

from benchmarks.features.stage import Figures, Stage, timed
from tests.browser.test_first_minute import create_vault
from tests.rig.mcp_client import McpClient
from tests.rig.people import PASSPHRASE, Remote, own_address

_USUAL = {"members": 10, "credentials": 20, "drafts": 4, "sessions": 100, "audit rows": 20_000}
_FILL = """if True:
    from accounts.models import AuditEvent, Team
    from sessions_app.models import Consent, Session
    team, bare = Team.objects.get(), Session.objects.filter(consents=None)
    rows = (dict(actor=f"user-{{n % 97}}", action=f"action.{{n % 31}}", target=f"job-{{n}}") for n in range({}))
    AuditEvent.objects.bulk_create(AuditEvent(team=team, **row) for row in rows)
    kinds = ("summaries", "daily_briefing", "agent_access")
    Consent.objects.bulk_create([Consent(session=each, kind=kind) for each in bare for kind in kinds])"""


def measure(stage: Stage) -> Figures:
    session_id = stage.machine.run("sleep", "900")["session_id"]
    with closing(McpClient(stage.machine)) as agent:
        for label, more, total in (("usual", 1, 1), ("ten times", 9, 10)):
            stage.tab.page.goto("about:blank")
            _grow(stage, agent, session_id, {name: count * more for name, count in _USUAL.items()})
            for title, job in _jobs(stage, agent, total).items():
                yield f"{title}, {label}, ms", timed(job, 5)
    yield from _unlocking(stage)


def _grow(stage: Stage, agent: McpClient, session_id: str, more: dict[str, int]) -> None:
    owner, newcomer = stage.owner, partial(Remote, stage.server.url)
    people = [owner.add(newcomer().sign_up().create_vault()) for _ in range(more["members"])]
    owner.http.headers.update(own_address())
    names = [secrets.token_hex(4) for _ in range(more["credentials"])]
    credentials = [owner.keep(name, secrets.token_urlsafe(), [owner, *people[:4]]) for name in names]
    for credential in credentials[: more["drafts"]]:
        agent.ask("true", credential_slots=[{"name": "key", "credential_id": credential, "injection": "stdin"}])
    stage.copy_session(session_id, more["sessions"])
    stage.server.manage("shell", "-c", _FILL.format(more["audit rows"]))


def _jobs(stage: Stage, agent: McpClient, times: int) -> dict[str, Callable[[], object]]:
    owner, page = stage.owner, stage.tab.page

    def show(path: str, selector: str, least: int = 1) -> Callable[[], object]:
        def job() -> None:
            page.goto(stage.server.url + path, wait_until="commit")
            page.wait_for_function(f"() => document.querySelectorAll({json.dumps(selector)}).length >= {least}")

        return job

    def export() -> None:
        chosen = {"action": "export", "select_across": 1, "_selected_action": 1, "index": 0}
        token = {"csrfmiddlewaretoken": owner.http.cookies["shellboard_csrf"]}
        text = owner.http.post(f"{stage.server.url}/admin/accounts/auditevent/", chosen | token).text
        assert text.count("\n") > _USUAL["audit rows"] * times

    def ask() -> None:
        draft: Any = agent.ask("true")
        owner.api("DELETE", f"drafts/{draft}/")

    return {
        "Approvals inbox": show("/approvals/", "[data-part=open] form", _USUAL["drafts"] * times),
        "Credentials page": show("/credentials/", "[data-action=edit]", _USUAL["credentials"] * times),
        "Team page": show("/teams/", "select", _USUAL["members"] * times),
        "Admin, consents": show("/admin/sessions_app/consent/", ".paginator"),
        "Admin, audit log": show("/admin/accounts/auditevent/", ".paginator"),
        "Admin, a search of the audit log": show("/admin/accounts/auditevent/?q=job-77", ".paginator"),
        "Audit export": export,
        "REST, 100 sessions": partial(owner.api, "GET", "sessions/"),
        "REST, 100 audit rows": partial(owner.api, "GET", "audit/"),
        "MCP, list_catalog": partial(agent, "list_catalog"),
        "MCP, request_command, then its revocation": ask,
    }


def _unlocking(stage: Stage) -> Figures:
    """With a vault made in the browser, since the rig's own are cheap to open."""
    tab, samples = stage.tab, []
    tab.page.context.clear_cookies()
    tab.page.context.add_cookies(Remote(stage.server.url).sign_up().browser_cookies)
    tab.page.goto(f"{stage.server.url}/welcome/")
    create_vault(tab)
    tab.fill({"Team name": "Another"})
    tab.press("Create team")
    for _ in range(5):
        tab.press("Lock vault")
        tab.press("Unlock vault")
        tab.fill({"Vault passphrase": PASSPHRASE})
        button = tab.page.get_by_role("button", name="Unlock", exact=True).last
        samples += timed(lambda: (button.click(), tab.page.wait_for_selector("body[data-vault=unlocked]")), 1)  # noqa: B023
    yield "Unlocking the vault, ms", samples
