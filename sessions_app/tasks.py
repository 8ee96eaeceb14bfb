"""Periodic work. Each task can run twice, or on two workers at once, to the same effect."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

from celery import shared_task
from django.db.models import F, QuerySet
from django.utils import timezone

from accounts import hints
from accounts.models import Team
from sessions_app import briefings
from sessions_app.models import BriefingEntry, Consent, Envelope, Presence, Session, Share

_KEPT = timedelta(days=30)
_LOST_AFTER = timedelta(minutes=3)  # a node marks each of its hosts as seen once a minute
_BATCH = 900


def _batches(rows: QuerySet[Any]) -> Iterator[list[str]]:
    """Their session ids. After each batch, the boards that show those sessions are told."""
    ids = iter(list(rows.values_list("pk", flat=True)))
    while batch := list(islice(ids, _BATCH)):
        owners = Session.objects.filter(pk__in=batch).values_list("owner_id", flat=True)
        people = {*owners, *Share.objects.filter(session__in=batch).values_list("user_id", flat=True)}
        yield batch
        for user_id in people - {None}:
            hints.send(hints.user_topic(user_id))


@shared_task
def expire() -> None:
    """Forget sessions that ended, or whose machine has been away, for a long time."""
    old = Session.objects.exclude(presence=Presence.ONLINE).filter(changed_at__lt=timezone.now() - _KEPT)
    for batch in _batches(old):
        old.filter(pk__in=batch).delete()


@shared_task
def expire_envelopes() -> None:
    for hours in set(Team.objects.values_list("retention_hours", flat=True).distinct()):
        before = timezone.now() - timedelta(hours=hours)
        stale = Envelope.objects.exclude(session__presence=Presence.ONLINE)
        stale = stale.filter(session__team__retention_hours=hours, session__changed_at__lt=before)
        for batch in _batches(stale):
            stale.filter(pk__in=batch).delete()


@shared_task
def refresh_cards() -> None:
    """A session whose node vanished with its socket stops showing as online."""
    lost = Session.objects.filter(presence=Presence.ONLINE, seen_at__lt=timezone.now() - _LOST_AFTER)
    for batch in _batches(lost):
        lost.filter(pk__in=batch).update(presence=Presence.OFFLINE, changed_at=F("seen_at"))


@shared_task
def write_briefings() -> None:
    yesterday = timezone.now().date() - timedelta(days=1)
    entries = briefings.entries_for(yesterday, Consent.objects.exclude(entries__day=yesterday))
    BriefingEntry.objects.bulk_create(entries, _BATCH, ignore_conflicts=True)
    BriefingEntry.objects.filter(day__lt=yesterday - timedelta(days=briefings.KEPT_DAYS)).delete()
