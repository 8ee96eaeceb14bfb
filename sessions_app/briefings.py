"""Daily briefings, from metadata alone. Days are in UTC."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.models import User
from sessions_app.access import consents_of
from sessions_app.models import BriefingEntry, Consent, Presence

KEPT_DAYS = 14


def entries_for(day: date, consents: QuerySet[Consent]) -> Iterator[BriefingEntry]:
    start = datetime.combine(day, time(), UTC)
    end = min(start + timedelta(days=1), timezone.now())
    was_there = Q(session__presence=Presence.ONLINE) | Q(session__changed_at__gte=start)
    chosen = consents.filter(was_there, kind="daily_briefing", granted=True, changed_at__lt=end)
    for consent in chosen.select_related("session__machine").iterator():
        session = consent.session
        stopped = session.presence != Presence.ONLINE and session.changed_at <= end
        length = (session.changed_at if stopped else end) - max(session.created_at, start)
        outcome = f"Exit {session.exit_code}" if session.exit_code else session.get_presence_display()
        minutes = max(round(length / timedelta(minutes=1)), 0)
        yield BriefingEntry(consent=consent, day=day, minutes=minutes, outcome=outcome if stopped else "Running")


def briefing_of(user: User) -> list[BriefingEntry]:
    """Today so far, then the days before."""
    consents = consents_of(user).order_by("-session__created_at")
    stored = BriefingEntry.objects.filter(consent__in=consents).select_related("consent__session__machine")
    return [*entries_for(timezone.now().date(), consents), *stored.order_by("-day", "-minutes")]
