"""Who gets an account, and how one ends."""

import secrets
from collections.abc import Callable

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db import transaction

from accounts import audit, hints
from accounts.access import open_invitations
from accounts.actions.members import drop_member
from accounts.errors import permit, require
from accounts.models import Role, SetupToken, User
from shellboard.protocol.keys import token_hash


@transaction.atomic
def issue_setup_token() -> str | None:
    """A new one each time, for as long as the server has no operator."""
    SetupToken.objects.all().delete()
    if User.objects.filter(is_superuser=True).exists():
        return None
    token = secrets.token_hex(16)
    SetupToken.objects.create(token_hash=token_hash(token.encode()))
    return token


def is_setup_token(ticket: str) -> bool:
    unclaimed = not User.objects.filter(is_superuser=True).exists()
    return unclaimed and SetupToken.objects.filter(pk=token_hash(ticket.encode())).exists()


def may_sign_up(ticket: str) -> bool:
    """A ticket is the set-up token, or an invitation's handle."""
    return settings.OPEN_SIGNUP or is_setup_token(ticket) or open_invitations(ticket, None).exists()


@transaction.atomic
def sign_up(ticket: str, create: Callable[[], User]) -> User:
    user = create()
    if is_setup_token(ticket) and SetupToken.objects.all().delete()[0]:
        user.is_superuser = user.is_staff = True
        user.save(update_fields=["is_superuser", "is_staff"])
    else:
        claimed = open_invitations(ticket, None).update(claimed_by=user)
        permit(claimed or settings.OPEN_SIGNUP, "That link has been used. Ask for a new invitation.")
    audit.record_for_account(user, "account.created", "as the operator" * user.is_superuser)
    return user


@transaction.atomic
def delete_account(user: User) -> None:
    memberships = list(user.memberships.select_related("team"))
    for mine in memberships:
        require(
            mine.role != Role.OWNER or mine.team.memberships.count() == 1,
            f"You own {mine.team}, which has other members. Hand it over first.",
        )
    others = User.objects.exclude(pk=user.pk)
    require(
        not user.is_superuser or not others.exists() or others.filter(is_superuser=True).exists(),
        "You are this server's only operator. Make another with `manage.py createsuperuser` first.",
    )
    audit.record_for_account(user, "account.deleted")
    for mine in memberships:
        drop_member(user, mine)
        if mine.role == Role.OWNER:
            mine.team.delete()
    hints.send(hints.user_topic(user.pk))
    user.delete()


@transaction.atomic
def reset_sign_in(user: User) -> str:
    """The new password. It also ends all of their sign-ins."""
    user.set_password(password := secrets.token_urlsafe(15))
    user.save(update_fields=["password"])
    Authenticator.objects.filter(user=user).delete()
    audit.record_for_account(audit.OPERATOR, "account.sign_in_reset", user=user)
    return password
