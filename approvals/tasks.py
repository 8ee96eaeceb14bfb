"""Periodic work. It can run twice, or on two workers at once, to the same effect."""

from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from accounts import audit
from accounts.models import Team
from approvals.actions.drafts import close_draft
from approvals.models import Draft, State


@shared_task
def expire() -> None:
    """Drafts whose time is up, with their uncollected secrets; then records past their team's retention."""
    now = timezone.now()
    for draft in list(Draft.objects.filter(is_open=True, expires_at__lt=now).only("pk")):
        close_draft(audit.CLOCK, draft, State.EXPIRED)
    for hours in set(Team.objects.values_list("retention_hours", flat=True).distinct()):
        before = now - timedelta(hours=hours)
        old = Draft.objects.filter(is_open=False, expires_at__lt=before, machine__team__retention_hours=hours)
        old.exclude(runs__changed_at__gte=before).only("pk").delete()
