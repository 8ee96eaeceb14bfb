"""Sessions and consents in the admin site. An admin can revoke and ask, but never grant or read."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.admin.base import TeamFilter, TeamScopedAdmin
from sessions_app.actions import consents, sharing
from sessions_app.models import Consent, Session, Share


@admin.register(Session)
class SessionAdmin(TeamScopedAdmin):
    list_display = ("__str__", "owner", "machine", "team", "presence", "shared_with", "started")
    list_filter = (TeamFilter, "presence")
    list_select_related = ("owner", "machine", "team")
    search_fields = ("name", "id", "owner__username", "machine__name")
    ordering = ("-created_at",)
    actions = ("unshare", "remove")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Session]:
        return super().get_queryset(request).prefetch_related("shares__user")

    def shared_with(self, session: Session) -> str | None:
        return ", ".join(share.user.username for share in session.shares.all()) or None

    @admin.display(ordering="created_at")
    def started(self, session: Session) -> object:
        return session.created_at

    @admin.action(description="Stop all sharing")
    def unshare(self, request: HttpRequest, rows: QuerySet[Session]) -> None:
        self.apply(request, Share.objects.filter(session__in=rows), sharing.unshare_session, "Shares ended")

    @admin.action(description="Remove from boards")
    def remove(self, request: HttpRequest, rows: QuerySet[Session]) -> None:
        self.apply(request, rows, sharing.remove_session, "Sessions removed")


@admin.register(Consent)
class ConsentAdmin(TeamScopedAdmin):
    team_path = "session__team"
    list_display = ("session", "kind", "state", "owner", "team", "changed_at")
    list_filter = (TeamFilter, "kind", "granted", "session__presence")
    list_select_related = ("session__owner", "session__team")
    search_fields = ("session__name", "session__id", "session__owner__username")
    ordering = ("-granted", "-session__created_at", "id")
    actions = ("revoke", "ask")

    @admin.display(ordering="granted")
    def state(self, consent: Consent) -> str:
        return "● Granted" if consent.granted else f"◐ Asked by {consent.asked_by}" if consent.asked_by else "○ Off"

    @admin.display(ordering="session__owner__username")
    def owner(self, consent: Consent) -> object:
        return consent.session.owner

    @admin.display(ordering="session__team__name")
    def team(self, consent: Consent) -> object:
        return consent.session.team

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, rows: QuerySet[Consent]) -> None:
        self.apply(request, rows.exclude(granted=False, asked_by=""), consents.revoke_consent, "Consents revoked")

    @admin.action(description="Ask the owner to grant")
    def ask(self, request: HttpRequest, rows: QuerySet[Consent]) -> None:
        self.apply(request, rows, consents.ask_for_consent, "Requests sent")
