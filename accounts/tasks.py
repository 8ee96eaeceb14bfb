"""Periodic work."""

from typing import Any

from celery import shared_task
from django.core.management import call_command
from django.utils import timezone

from accounts import push, rates
from accounts.models import Invitation, LinkRequest, PushSubscription

_REDELIVERY_SECONDS = 2 * 3600  # Celery hands out an unacknowledged task again after an hour


@shared_task
def expire() -> None:
    """Expired rows are already refused. This only frees their space."""
    LinkRequest.objects.filter(expires_at__lt=timezone.now()).delete()
    Invitation.objects.filter(expires_at__lt=timezone.now(), answer="").delete()
    call_command("clearsessions")


@shared_task(bind=True)
def notify(task: Any, user_id: int, message: dict[str, str]) -> None:
    if task.request.id and not rates.is_within(f"pushed.{task.request.id}", 1, _REDELIVERY_SECONDS):
        return
    for subscription in PushSubscription.objects.filter(vault__user_id=user_id):
        push.deliver(subscription, message)
