"""The only ways to fetch tenant data, each knowing who is asking. What is not theirs is not found."""

import time
from datetime import timedelta
from uuid import UUID

from allauth.account.authentication import get_authentication_records
from django.db import connection
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.errors import RefusedError, permit
from accounts.models import (
    AuditEvent,
    Invitation,
    LinkRequest,
    Machine,
    Membership,
    PushSubscription,
    Role,
    Team,
    User,
    Vault,
)
from shellboard.protocol.keys import token_hash

FRESH_SECONDS = 300
_SEEN_EVERY = timedelta(minutes=1)


def signed_in(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise Http404
    return request.user


def signed_in_just_now(request: HttpRequest) -> bool:
    records = get_authentication_records(request, signed_in(request))
    return any(time.time() - record["at"] < FRESH_SECONDS for record in records)


def vault_of(user: User) -> Vault:
    if not (vault := Vault.objects.filter(user=user).first()):
        raise RefusedError("Create your vault first.")
    return vault


def subscriptions_of(user: User | None) -> QuerySet[PushSubscription]:
    return PushSubscription.objects.filter(vault__user=user).order_by("id")


def memberships_of(user: User) -> QuerySet[Membership]:
    return Membership.objects.filter(user=user).select_related("team").order_by("team__name", "id")


def membership_in(user: User, team_id: UUID | str) -> Membership:
    return get_object_or_404(memberships_of(user), team_id=team_id)


def members_of(mine: Membership) -> QuerySet[Membership]:
    return mine.team.memberships.select_related("user", "team").order_by("user__username")


def teammate(mine: Membership, username: str) -> Membership:
    return get_object_or_404(members_of(mine), user__username=username)


def teams_run_by(user: User) -> QuerySet[Team]:
    if user.is_superuser:
        return Team.objects.all()
    running = user.memberships.filter(Q(role=Role.OWNER) | Q(role=Role.ADMIN, confirmed=True))
    return Team.objects.filter(pk__in=running.values("team_id"))


def take_turn(team_id: UUID | None) -> None:
    """Changes to one team's rights wait for each other, until the transaction ends. SQLite makes all writers wait."""
    if team_id and connection.features.has_select_for_no_key_update:
        list(Team.objects.select_for_update(no_key=True).filter(pk=team_id).values("pk"))


def must_run(user: User, team: Team) -> None:
    take_turn(team.pk)
    permit(teams_run_by(user).filter(pk=team.pk).exists(), "Only an admin of the team can do that.")


def invitations_of(mine: Membership) -> QuerySet[Invitation]:
    permit(mine.administers, "Only an admin of the team can see its invitations.")
    unexpired = Q(expires_at__gt=timezone.now()) | ~Q(answer="")
    return mine.team.invitations.filter(unexpired).select_related("invited_by", "claimed_by").order_by("created_at")


def unanswered_invitations(handle: str) -> QuerySet[Invitation]:
    return Invitation.objects.filter(pk=token_hash(handle.encode()), answer="", expires_at__gt=timezone.now())


def open_invitations(handle: str, user: User | None) -> QuerySet[Invitation]:
    """At most one: the invitation with that handle, if this person can still use it."""
    return unanswered_invitations(handle).filter(Q(claimed_by=None) | Q(claimed_by=user))


def link_request(handle: str) -> LinkRequest:
    """Knowing the handle is the right to see it."""
    return get_object_or_404(LinkRequest, pk=handle, expires_at__gt=timezone.now())


def machines_of(user: User) -> QuerySet[Machine]:
    return user.machines.filter(revoked_at=None).select_related("team", "user").order_by("name", "linked_at")


def machine_with_token(token: str) -> Machine | None:
    linked = Machine.objects.filter(revoked_at=None, user__is_active=True).select_related("user", "team")
    machine = linked.filter(token_hash=token_hash(token.encode(errors="replace"))).first()
    if machine and timezone.now() - machine.last_seen > _SEEN_EVERY:
        Machine.objects.filter(pk=machine.pk).update(last_seen=timezone.now())
    return machine


def machine_with_header(authorization: str) -> Machine | None:
    scheme, _, token = authorization.partition(" ")
    return machine_with_token(token.strip()) if scheme.lower() == "bearer" else None


def audit_seen_by(user: User) -> QuerySet[AuditEvent]:
    events = AuditEvent.objects.order_by("-id")
    # Named, since with a subquery the database would sort all of a team's rows to find the latest.
    return (
        events if user.is_superuser else events.filter(team__in=list(teams_run_by(user).values_list("pk", flat=True)))
    )


def runs_a_team(user: User) -> bool:
    return user.is_active and (user.is_superuser or teams_run_by(user).exists())
