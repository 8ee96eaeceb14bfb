"""Periodic work. Each task can run twice, or on two workers at once, to the same effect."""

from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from sessions_app import briefings
from sessions_app.actions import expiry
from sessions_app.models import BriefingEntry, Consent

_BATCH = 900


@shared_task
def expire() -> None:
    expiry.forget_old_sessions()


@shared_task
def expire_envelopes() -> None:
    expiry.wipe_old_envelopes()


@shared_task
def refresh_cards() -> None:
    expiry.mark_lost_sessions_offline()


@shared_task
def write_briefings() -> None:
    yesterday = timezone.now().date() - timedelta(days=1)
    entries = briefings.entries_for(yesterday, Consent.objects.exclude(entries__day=yesterday))
    BriefingEntry.objects.bulk_create(entries, _BATCH, ignore_conflicts=True)
    BriefingEntry.objects.filter(day__lte=yesterday - timedelta(days=briefings.KEPT_DAYS)).delete()
