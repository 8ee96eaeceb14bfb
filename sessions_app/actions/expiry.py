"""What time alone changes. Each can run twice, or on two workers at once, to the same effect."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from accounts.models import Team
from sessions_app.actions.common import is_of, telling_boards
from sessions_app.models import Envelope, Presence, Session

_KEPT = timedelta(days=30)
_LOST_AFTER = timedelta(minutes=3)  # a node marks each of its hosts as seen once a minute
_BATCH = 900


def forget_old_sessions() -> None:
    """Those that ended, or whose machine has been away, for a long time."""
    old = Session.objects.exclude(presence=Presence.ONLINE).filter(changed_at__lt=timezone.now() - _KEPT)
    with telling_boards(old):
        while batch := list(old.values_list("pk", flat=True)[:_BATCH]):  # a cascade loads the rows that it deletes
            old.filter(pk__in=batch).delete()


def wipe_old_envelopes() -> None:
    for hours in set(Team.objects.values_list("retention_hours", flat=True).distinct()):
        before = timezone.now() - timedelta(hours=hours)
        stale = Session.objects.exclude(presence=Presence.ONLINE)
        stale = stale.filter(team__retention_hours=hours, changed_at__lt=before)
        with telling_boards(stale.filter(envelope__isnull=False)):
            Envelope.objects.filter(is_of(stale)).delete()


def mark_lost_sessions_offline() -> None:
    """Their node vanished with their socket."""
    lost = Session.objects.filter(presence=Presence.ONLINE, seen_at__lt=timezone.now() - _LOST_AFTER)
    with telling_boards(lost):
        lost.update(presence=Presence.OFFLINE, changed_at=F("seen_at"))
