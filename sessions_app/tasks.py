"""Periodic work."""

from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from sessions_app.models import Presence, Session

_KEPT = timedelta(days=30)


@shared_task
def expire() -> None:
    """Forget sessions that ended, or whose machine has been away, for a long time."""
    Session.objects.exclude(presence=Presence.ONLINE).filter(changed_at__lt=timezone.now() - _KEPT).delete()
