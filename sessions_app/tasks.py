"""Periodic work. Each task can run twice, or on two workers at once, to the same effect."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from celery import shared_task
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from accounts import hints
from accounts.models import Team
from sessions_app import briefings
from sessions_app.models import BriefingEntry, Consent, Envelope, Presence, Session, Share

_KEPT = timedelta(days=30)
_LOST_AFTER = timedelta(minutes=3)  # a node marks each of its hosts as seen once a minute
_BATCH = 900


def _is_of(sessions: QuerySet[Session]) -> Exists:
    """With IN, SQLite would first sort all of their ids."""
    return Exists(sessions.filter(pk=OuterRef("session_id")))


@contextmanager
def _telling_boards(sessions: QuerySet[Session]) -> Iterator[None]:
    """The boards that show these sessions hear of the change once it is made."""
    owners, shares = sessions.values_list("owner_id", flat=True), Share.objects.filter(_is_of(sessions))
    people = {*owners.distinct(), *shares.values_list("user_id", flat=True).distinct()}
    yield
    for user_id in people - {None}:
        hints.send(hints.user_topic(user_id))


@shared_task
def expire() -> None:
    """Forget sessions that ended, or whose machine has been away, for a long time."""
    old = Session.objects.exclude(presence=Presence.ONLINE).filter(changed_at__lt=timezone.now() - _KEPT)
    with _telling_boards(old):
        while batch := list(old.values_list("pk", flat=True)[:_BATCH]):  # a cascade loads the rows that it deletes
            old.filter(pk__in=batch).delete()


@shared_task
def expire_envelopes() -> None:
    for hours in set(Team.objects.values_list("retention_hours", flat=True).distinct()):
        before = timezone.now() - timedelta(hours=hours)
        stale = Session.objects.exclude(presence=Presence.ONLINE)
        stale = stale.filter(team__retention_hours=hours, changed_at__lt=before)
        with _telling_boards(stale.filter(envelope__isnull=False)):
            Envelope.objects.filter(_is_of(stale)).delete()


@shared_task
def refresh_cards() -> None:
    """A session whose node vanished with its socket stops showing as online."""
    lost = Session.objects.filter(presence=Presence.ONLINE, seen_at__lt=timezone.now() - _LOST_AFTER)
    with _telling_boards(lost):
        lost.update(presence=Presence.OFFLINE, changed_at=F("seen_at"))


@shared_task
def write_briefings() -> None:
    yesterday = timezone.now().date() - timedelta(days=1)
    entries = briefings.entries_for(yesterday, Consent.objects.exclude(entries__day=yesterday))
    BriefingEntry.objects.bulk_create(entries, _BATCH, ignore_conflicts=True)
    BriefingEntry.objects.filter(day__lte=yesterday - timedelta(days=briefings.KEPT_DAYS)).delete()
