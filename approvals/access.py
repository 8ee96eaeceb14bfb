"""The only ways to fetch from this app, each knowing who is asking. What is not theirs is not found."""

from uuid import UUID

from django.db.models import OuterRef, Prefetch, Q, QuerySet, Subquery
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts.access import teams_run_by
from accounts.models import Machine, Role, User
from approvals.models import Credential, Draft, DraftKey, FixedProgram, Run, Secret, State


def credentials_of(user: User) -> QuerySet[Credential]:
    """Their names are for all who could ask to use them."""
    teams = user.memberships.exclude(role=Role.VIEWER).values("team_id")
    secrets = Prefetch(
        "secrets", Secret.objects.select_related("vault__user").only("credential", "vault__user__username")
    )
    return Credential.objects.filter(team__in=teams).prefetch_related(secrets).order_by("name", "id")


def credentials_with_values_of(user: User) -> QuerySet[Credential]:
    own = Secret.objects.filter(credential=OuterRef("pk"), vault__user=user)
    return credentials_of(user).annotate(secret=Subquery(own.values("statement")))


def holds(user: User, credential: Credential) -> bool:
    return credential.secrets.filter(vault__user=user).exists()


def programs_of(user: User) -> QuerySet[FixedProgram]:
    theirs = Q(machine__user=user) | Q(machine__team__in=teams_run_by(user))
    visible = FixedProgram.objects.filter(theirs, machine__team__memberships__user=user)
    return visible.select_related("machine__team", "author").order_by("name", "id")


def drafts_of(user: User) -> QuerySet[Draft]:
    """Those that were sealed to them, with only their own key."""
    own = DraftKey.objects.filter(vault__user=user)
    runs = Prefetch("runs", Run.objects.defer("output").order_by("changed_at"))
    drafts = Draft.objects.filter(pk__in=own.values("draft_id")).select_related("machine__user")
    return drafts.prefetch_related(Prefetch("keys", own), "decisions", runs).order_by("-created_at")


def waiting_for(user: User) -> QuerySet[Draft]:
    undecided = (
        drafts_of(user)
        .filter(state=State.PENDING, expires_at__gt=timezone.now())
        .exclude(decisions__user=user.username)
    )
    return undecided.filter(keys__vault__user=user, keys__decides=True)


def draft_seen_by(user: User, draft_id: UUID) -> Draft:
    return get_object_or_404(drafts_of(user), pk=draft_id)


def draft_of(machine: Machine, draft_id: UUID) -> Draft:
    return get_object_or_404(machine.drafts, pk=draft_id)
