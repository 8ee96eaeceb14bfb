"""Turning push on and off, for one browser."""

from django.db import transaction

from accounts import audit, background, rates, signals, tasks
from accounts.access import subscriptions_of, vault_of
from accounts.errors import require
from accounts.models import PushSubscription, User
from accounts.push import is_push_service
from shellboard.protocol.identity import verify

MAX_SUBSCRIPTIONS = 20
MAX_PUSHES_A_MINUTE = 30


@transaction.atomic
def subscribe(user: User, endpoint: str, **fields: str) -> None:
    """Beyond the limit, the oldest browser gives way."""
    require(is_push_service(endpoint), "This browser's push service is not known here. See SHELLBOARD_PUSH_ORIGINS.")
    verify((vault := vault_of(user)).keys, "push", fields["statement"], user=user.username)
    PushSubscription.objects.update_or_create(endpoint=endpoint, defaults={"vault": vault, **fields})
    for oldest in subscriptions_of(user).reverse()[MAX_SUBSCRIPTIONS:]:
        oldest.delete()
    _changed(user, "push.turned_on")


@transaction.atomic
def unsubscribe(user: User, endpoint: str) -> None:
    subscriptions_of(user).filter(endpoint=endpoint).delete()
    _changed(user, "push.turned_off")


def _changed(user: User, action: str) -> None:
    audit.record_for_account(user, action)
    signals.push_changed.send(User, actor=user)


def notify(user_id: int, title: str, body: str, path: str) -> None:
    if rates.is_within(f"push.{user_id}", MAX_PUSHES_A_MINUTE, 60):
        background.after_commit(tasks.notify, user_id, {"title": title, "body": body, "path": path})
