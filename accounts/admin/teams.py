"""Policy, members, invitations and machines."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.access import signed_in
from accounts.actions import invitations, machines, members, teams
from accounts.admin.base import TeamFilter, TeamScopedAdmin
from accounts.models import Invitation, Machine, Membership, Team
from shellboard.protocol.consents import CONSENTS
from shellboard.text import one_line

_POLICY = ("forbid_summaries", "forbid_daily_briefing", "forbid_agent_access")

# These belong to no team. Sign-in methods are each person's own to manage.
admin.site.unregister([Group, *(model for model in admin.site._registry if model.__module__.startswith("allauth"))])


def _allowed(kind: str) -> Callable[[Team], str]:
    """In words: Django's red cross under "Forbid" reads as forbidden."""
    return admin.display(description=CONSENTS[kind])(lambda team: "Forbidden" if kind in team.forbidden else "Allowed")


@admin.register(Team)
class PolicyAdmin(TeamScopedAdmin):
    team_path = "pk"
    pages = ("changelist", "change")
    list_display = ("name", *map(_allowed, CONSENTS), "retention_hours")
    list_display_links = ("name",)  # type: ignore[assignment]
    ordering = ("name",)
    fieldsets = (
        (None, {"fields": ("name", "retention_hours")}),
        ("Consents", {"fields": _POLICY, "description": "Forbidding a kind revokes it wherever it was granted."}),
    )

    def save_model(self, request: HttpRequest, obj: Team, form: Any, change: bool) -> None:
        obj.name = one_line(obj.name) or form.initial["name"]
        if form.changed_data:
            teams.change_policy(signed_in(request), obj, form.changed_data)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        """The audit log has it."""


@admin.register(Membership)
class MemberAdmin(TeamScopedAdmin):
    list_display = ("user", "team", "role", "confirmed", "joined_at")
    list_filter = (TeamFilter, "role", "confirmed")
    search_fields = ("user__username",)
    ordering = ("user__username",)
    actions = ("remove",)

    @admin.action(description="Remove from the team")
    def remove(self, request: HttpRequest, rows: QuerySet[Membership]) -> None:
        self.apply(request, rows, members.remove_member, "Members removed")


@admin.register(Invitation)
class InvitationAdmin(TeamScopedAdmin):
    list_display = ("note", "team", "role", "invited_by", "claimed_by", "expires_at")
    list_filter = (TeamFilter, "role")
    list_select_related = ("team", "invited_by", "claimed_by")
    search_fields = ("note",)
    ordering = ("-created_at",)
    actions = ("withdraw",)

    @admin.action(description="Withdraw")
    def withdraw(self, request: HttpRequest, rows: QuerySet[Invitation]) -> None:
        self.apply(request, rows, invitations.withdraw_invitation, "Invitations withdrawn")


@admin.register(Machine)
class MachineAdmin(TeamScopedAdmin):
    list_display = ("name", "user", "team", "linked_at", "last_seen", "revoked_at")
    list_filter = (TeamFilter, "last_seen")
    search_fields = ("name", "user__username")
    ordering = ("-last_seen",)
    actions = ("revoke",)

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, rows: QuerySet[Machine]) -> None:
        self.apply(request, rows.filter(revoked_at=None), machines.revoke_machine, "Machines revoked")
