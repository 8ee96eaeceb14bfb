"""The admin site: for the admins of teams, through the product's own sign-in."""

from typing import Any

from django.contrib import admin
from django.contrib.auth import REDIRECT_FIELD_NAME
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, URLResolver, reverse

# Passwords are allauth's, no form has a related field to complete, and nothing has a page of its own to jump to.
_UNUSED = ("logout", "password_change", "password_change_done", "autocomplete", "view_on_site")
_SECTIONS = {
    "Consent": "What owners have allowed. Revoke in bulk, or ask an owner.",
    "Team": "Forbid a kind of consent, set retention, or rename a team.",
    "Session": "Names, owners and sharing.",
    "Membership": "Who is in a team. Roles are signed, so they change on the Team page.",
    "Invitation": "Links that are still open.",
    "Machine": "Where sessions run. Revoke one that is lost.",
    "Credential": "Names and approvers, and which need rotating. Never values.",
    "Draft": "Who asked and who decided. Never commands.",
    "AuditEvent": "Who did what. Filter it, and export it as CSV.",
}


class TeamAdminSite(admin.AdminSite):
    site_title = site_header = "Shellboard"
    index_title = "Administration"
    empty_value_display = "—"

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        models = {model["object_name"]: model for app in context["available_apps"] for model in app["models"]}
        sections = [models[name] | {"purpose": purpose} for name, purpose in _SECTIONS.items() if name in models]
        return context | {"sections": sections}

    def has_permission(self, request: HttpRequest) -> bool:
        from accounts.access import runs_a_team, signed_in  # models are not loaded when Django imports this

        return request.user.is_authenticated and runs_a_team(signed_in(request))

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is no form here that could skip a second factor."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise PermissionDenied("The admin site is for the owners and admins of teams.")
        return redirect_to_login(request.GET.get(REDIRECT_FIELD_NAME, reverse("admin:index")))

    def get_urls(self) -> list[URLPattern | URLResolver]:
        return [url for url in super().get_urls() if getattr(url, "name", None) not in _UNUSED]

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        checked = super().admin_view(view, cacheable)

        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            if not self.has_permission(request):
                return self.login(request) if request.user.is_authenticated else redirect_to_login(request.path)
            return checked(request, *args, **kwargs)

        return guarded
