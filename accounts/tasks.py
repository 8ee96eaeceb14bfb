"""Periodic work."""

from celery import shared_task
from django.core.management import call_command
from django.utils import timezone

from accounts.models import Invitation, LinkRequest


@shared_task
def expire() -> None:
    """Expired rows are already refused. This only frees their space."""
    LinkRequest.objects.filter(expires_at__lt=timezone.now()).delete()
    Invitation.objects.filter(expires_at__lt=timezone.now(), answer="").delete()
    call_command("clearsessions")
