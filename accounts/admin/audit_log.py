"""The audit log, and its export."""

import csv
import io
import re
from array import array
from collections.abc import AsyncIterator, Iterable

from asgiref.sync import sync_to_async
from django.contrib import admin
from django.db.models import CharField, QuerySet
from django.db.models.functions import Cast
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
    events = events.order_by("id")
    ids = await sync_to_async(lambda: array("q", events.values_list("id", flat=True).iterator(_BATCH)))()
    # Both databases write a time in UTC, so it need not be parsed and written again.
    rows = events.values_list(Cast("at", CharField()), "team__name", "actor", "action", "target", "detail")
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        found = [row async for row in rows.filter(id__range=(batch[0], batch[-1]))]
        yield _csv((f"{at[:10]}T{at[11:19]}+00:00", team or "", *rest) for at, team, *rest in found)


@admin.register(AuditEvent)
class AuditAdmin(TeamScopedAdmin):
    list_display = ("at", "actor", "action", "target", "detail", "team")
    list_filter = (TeamFilter, "at", "action")
    show_full_result_count = False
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
