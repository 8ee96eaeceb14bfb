"""The audit log, and its export."""

import csv
import io
import re
from collections.abc import AsyncIterator, Iterable

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse

from accounts import audit
from accounts.access import audit_seen_by, signed_in
from accounts.admin.base import TeamFilter, TeamScopedAdmin
from accounts.models import AuditEvent, Team

_BATCH = 5000
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _csv(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(as_text, row) for row in rows)
    return text.getvalue()


async def _export(events: QuerySet[AuditEvent]) -> AsyncIterator[str]:
    yield "\ufeff" + _csv([("time", "team", "actor", "action", "target", "detail")])  # the mark tells Excel UTF-8
    rows = events.order_by("id").values_list("id", "at", "team__name", "actor", "action", "target", "detail")
    last = 0
    while batch := [row async for row in rows.filter(id__gt=last)[:_BATCH]]:
        last = batch[-1][0]
        yield _csv((at.isoformat(timespec="seconds"), team or "", *rest) for _, at, team, *rest in batch)


@admin.register(AuditEvent)
class AuditAdmin(TeamScopedAdmin):
    list_display = ("at", "actor", "action", "target", "detail", "team")
    list_filter = (TeamFilter, "at", "action")
    list_select_related = ("team",)
    search_fields = ("actor", "target", "detail")
    actions = ("export",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEvent]:
        return audit_seen_by(signed_in(request))

    @admin.action(description="Export as CSV")
    def export(self, request: HttpRequest, events: QuerySet[AuditEvent]) -> StreamingHttpResponse:
        for team in Team.objects.filter(pk__in=events.order_by().values("team_id")):
            audit.record(signed_in(request), team, "audit.exported", team)
        headers = {"Content-Disposition": 'attachment; filename="audit.csv"'}
        return StreamingHttpResponse(_export(events), content_type="text/csv; charset=utf-8", headers=headers)
