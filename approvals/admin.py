"""Credentials and drafts in the admin site. An admin can delete and revoke, but never read or approve."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.admin.base import TeamFilter, TeamScopedAdmin
from approvals.actions import credentials, decisions
from approvals.models import Credential, Draft


@admin.register(Credential)
class CredentialAdmin(TeamScopedAdmin):
    list_display = ("name", "team", "approvers", "needs_rotation", "changed_at")
    list_filter = (TeamFilter, "needs_rotation")
    search_fields = ("name",)
    ordering = ("name",)
    actions = ("delete",)

    def approvers(self, credential: Credential) -> str:
        return f"{credential.policy.quorum} of {', '.join(credential.policy.approvers)}"

    @admin.action(description="Delete for good")
    def delete(self, request: HttpRequest, rows: QuerySet[Credential]) -> None:
        self.apply(request, rows, credentials.delete_credential, "Credentials deleted")


@admin.register(Draft)
class DraftAdmin(TeamScopedAdmin):
    team_path = "machine__team"
    list_display = ("__str__", "requester", "machine", "uses", "state", "decided", "created_at")
    list_filter = (TeamFilter, "state", "created_at")
    list_select_related = ("machine__user",)
    search_fields = ("machine__name", "machine__user__username", "credentials__name")
    ordering = ("-created_at",)
    actions = ("revoke",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Draft]:
        return super().get_queryset(request).defer("body").prefetch_related("credentials", "decisions")

    def requester(self, draft: Draft) -> object:
        return draft.machine.user

    def uses(self, draft: Draft) -> str | None:
        return ", ".join(map(str, draft.credentials.all())) or None

    def decided(self, draft: Draft) -> str | None:
        return ", ".join(map(str, draft.decisions.all())) or None

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, rows: QuerySet[Draft]) -> None:
        self.apply(request, rows, decisions.revoke, "Drafts revoked")
