"""Periodic work."""

from celery import shared_task
from django.core.management import call_command
from django.utils import timezone

from accounts import push
from accounts.models import Invitation, LinkRequest, PushSubscription


@shared_task
def expire() -> None:
    """Expired rows are already refused. This only frees their space."""
    LinkRequest.objects.filter(expires_at__lt=timezone.now()).delete()
    Invitation.objects.filter(expires_at__lt=timezone.now(), answer="").delete()
    call_command("clearsessions")


@shared_task
def notify(user_id: int, message: dict[str, str]) -> None:
    for subscription in PushSubscription.objects.filter(vault__user_id=user_id):
        push.deliver(subscription, message)
