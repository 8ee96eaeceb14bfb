import csv
import html
import io
import re
from random import Random

import pytest
from asgiref.sync import async_to_sync
from django.contrib import admin
from django.db import IntegrityError, transaction

from accounts.admin.audit_log import as_text
from accounts.models import AuditEvent, Invitation, Machine, Membership
from sessions_app.models import Consent, Session, Share
from tests.server.conftest import Local

CONSENTS = "sessions_app/consent"
PAGES = [f"/admin/{model._meta.app_label}/{model._meta.model_name}/" for model in admin.site._registry]


def consents(session, **filters):
    return Consent.objects.filter(session=session, **filters)


def shown(response):
    return re.sub(r'value="\w{64}"|nonce="[^"]*"', "", response.content.decode())


@pytest.mark.parametrize("query", ["", "?_facets=1", "?q=e", "?o=1"])
def test_an_admins_pages_do_not_change_with_what_another_team_does(cast, query):
    before = [shown(cast.admin.request("GET", page + query)) for page in ["/admin/", *PAGES]]
    assert not any(word in text.lower() for text in before for word in ("elsewhere", "outsider", cast.outsider.team))
    cast.outsider.add(Local("newcomer"))
    cast.outsider.consent(cast.far_machine.start("another"), "agent_access")
    cast.outsider.api("DELETE", f"machines/{cast.far_machine.id}/")
    assert [shown(cast.admin.request("GET", page + query)) for page in ["/admin/", *PAGES]] == before


def test_filters_cannot_be_bent_to_other_teams_or_other_fields(cast):
    for page in PAGES:
        assert "elsewhere" not in shown(cast.admin.request("GET", f"{page}?team={cast.outsider.team}")).lower()
    for probe in ("user__password__startswith=p", "user__memberships__team__name=Elsewhere", "user__is_superuser=1"):
        assert cast.admin.request("GET", f"/admin/accounts/membership/?{probe}").status_code == 400


def test_actions_pass_over_rows_of_other_teams(cast):
    far = cast.outsider.team
    cast.admin.act(CONSENTS, "revoke", consents(cast.far_session))
    cast.admin.act("accounts/machine", "revoke", Machine.objects.filter(team=far))
    cast.admin.act("accounts/invitation", "withdraw", Invitation.objects.filter(team=far))
    assert cast.outsider.granted(cast.far_session) == {"summaries"}
    assert cast.far_machine.api("GET", "host/")
    assert Invitation.objects.filter(team=far).count() == 1


def test_an_admin_filters_consents_and_revokes_them_in_bulk(cast):
    sessions = [cast.machine.start(f"job-{number}") for number in range(3)]
    for session in sessions:
        cast.owner.consent(session, "summaries")
        cast.owner.consent(session, "agent_access")
    found = cast.admin.request("GET", f"/admin/{CONSENTS}/?kind__exact=agent_access&granted__exact=1").context["cl"]
    assert found.result_count == 3
    assert "Consents revoked: 3" in shown(cast.admin.act(CONSENTS, "revoke", found.result_list))
    assert [cast.owner.granted(session) for session in sessions] == [{"summaries"}] * 3
    assert AuditEvent.objects.filter(action="consent.revoked", actor="admin").count() == 3


def test_forbidding_a_kind_revokes_it_and_allowing_it_again_restores_nothing(cast):
    cast.owner.consent(cast.session, "summaries")
    cast.owner.consent(cast.session, "daily_briefing")
    policy = f"/admin/accounts/team/{cast.team}/change/"
    cast.admin.client.post(policy, {"retention_hours": 24, "name": "Platform", "forbid_summaries": "on"})
    assert cast.owner.granted(cast.session) == {"daily_briefing"}
    with pytest.raises(AssertionError, match="forbids this"):
        cast.owner.consent(cast.session, "summaries")
    cast.admin.client.post(policy, {"retention_hours": 24, "name": "Platform"})
    assert cast.owner.granted(cast.session) == {"daily_briefing"}
    assert cast.outsider.granted(cast.far_session) == {"summaries"}


@pytest.mark.parametrize("flags", [None, {"is_superuser": True, "is_staff": True}], ids=["admin", "superuser"])
def test_asking_is_the_most_that_anyone_can_do_for_an_owner(cast, flags):
    asker, rows = Local("operator", **flags) if flags else cast.admin, consents(cast.session, kind="summaries")
    for action, _ in asker.request("GET", f"/admin/{CONSENTS}/").context["action_form"].fields["action"].choices:
        asker.act(CONSENTS, action, rows)
    for page in ("add", f"{rows[0].pk}/change"):
        assert asker.client.post(f"/admin/{CONSENTS}/{page}/", {"granted": "on"}).status_code == 404
    asked = [row for row in cast.owner.session(cast.session)["consents"] if row["asked_by"] or row["granted"]]
    assert asked == [{"kind": "summaries", "granted": False, "asked_by": asker.name, "challenge": ""}]


def test_an_admin_removes_members_but_not_the_owner(cast):
    rows = Membership.objects.filter(user__username__in=("viewer", "owner"))
    text = html.unescape(shown(cast.admin.act("accounts/membership", "remove", rows)))
    assert "Members removed: 1" in text
    assert "must hand it over first" in text
    assert not Share.objects.exists()
    assert Session.objects.get(pk=cast.session).rotation_pending


def test_the_export_holds_only_ones_own_teams_and_text_stays_text(cast):
    name = '=HYPERLINK("x","漢,;")'
    cast.machine.start(name)
    everything = {"action": "export", "select_across": 1, "index": 0, "_selected_action": [1]}
    response = cast.admin.client.post("/admin/accounts/auditevent/", everything)

    async def body():
        return b"".join([part async for part in response.streaming_content])

    rows = list(csv.DictReader(io.StringIO(async_to_sync(body)().decode("utf-8-sig"))))
    assert len(rows) == AuditEvent.objects.filter(team=cast.team).count()
    assert {row["team"] for row in rows} == {"Platform"}
    assert any(row["target"].startswith(f"'{name}") for row in rows)
    assert (rows[-1]["actor"], rows[-1]["action"]) == ("admin", "audit.exported")
    assert rows[-1]["time"] == AuditEvent.objects.latest("id").at.isoformat(timespec="seconds")


def test_no_cell_starts_as_a_formula():
    random = Random(1)
    for _ in range(2000):
        cell = "".join(random.choices("=+-@＝ \t\r\na1'", k=random.randrange(5)))
        assert as_text(cell) in (cell, f"'{cell}")
        assert not re.match(r"\s*[=+\-@＝]|[\t\r]", as_text(cell))


def test_the_database_refuses_to_change_the_audit_log(cast):
    for change in (lambda rows: rows.update(actor="someone else"), lambda rows: rows.delete()):
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            change(AuditEvent.objects.all())


@pytest.mark.parametrize("page", PAGES)
def test_an_admin_list_makes_no_query_per_row(cast, page, django_assert_max_num_queries):
    for number in range(25):
        cast.owner.share(cast.machine.start(f"job-{number}"), cast.member)
    with django_assert_max_num_queries(14):
        assert cast.admin.request("GET", page).status_code == 200
