"""What keeps every admin page inside the viewer's own teams."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from django.contrib import admin, messages
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.urls import URLPattern

from accounts.access import runs_a_team, signed_in, teams_run_by
from accounts.errors import RefusedError
from accounts.models import User

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
else:
    ModelAdmin = admin.ModelAdmin


class TeamFilter(admin.SimpleListFilter):
    """Django's filter for a foreign key would list every team on the server."""

    title = parameter_name = "team"

    def __init__(self, request: HttpRequest, params: Any, model: type[Model], model_admin: Any) -> None:
        self._path = model_admin.team_path
        super().__init__(request, params, model, model_admin)

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(team.pk), team.name) for team in teams_run_by(signed_in(request)).order_by("name")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() is None:
            return queryset
        return (
            queryset.filter(**{self._path: self.value()})
            if self.value() in dict(self.lookup_choices)
            else queryset.none()
        )


class TeamScopedAdmin(ModelAdmin):
    """Read-only lists. Changes go through actions, which write the audit log; that log is also the history."""

    team_path = "team"
    list_display_links = None
    pages: tuple[str, ...] = ("changelist",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(**{f"{self.team_path}__in": teams_run_by(signed_in(request))})

    def get_urls(self) -> list[URLPattern]:
        return [url for url in super().get_urls() if (url.name or "").rpartition("_")[2] in self.pages]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only what the page's own filters ask for."""
        offered = [name if isinstance(name, str) else name.parameter_name for name in self.list_filter]  # type: ignore[union-attr]
        return any(
            lookup == f"{name}{test}" for name in offered for test in ("", "__exact", "__isnull", "__gte", "__lt")
        )

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        try:
            return super().changelist_view(request, {"title": str(self.opts.verbose_name_plural).capitalize()})
        except (ValueError, OverflowError, ValidationError) as error:
            raise BadRequest("A filter or a chosen row is not valid.") from error

    def get_action_choices(self, request: HttpRequest, default_choices: Any = None) -> list[tuple[str, str]]:
        return super().get_action_choices(request, [("", "Choose…")])

    def has_module_permission(self, request: HttpRequest) -> bool:
        if not hasattr(request, "runs_a_team"):  # asked for every model on every page
            vars(request)["runs_a_team"] = isinstance(request.user, User) and runs_a_team(request.user)
        return bool(vars(request)["runs_a_team"])

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return "change" in self.pages and self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def apply(
        self, request: HttpRequest, rows: Iterable[Any], action: Callable[[User, Any], object], done: str
    ) -> None:
        """Run an action on each row, and say how many it changed and why any was refused."""
        count, reasons = 0, set()
        for row in rows:
            try:
                action(signed_in(request), row)
                count += 1
            except (RefusedError, PermissionDenied) as error:
                reasons.add(str(error))
        self.message_user(request, f"{done}: {count}.", messages.SUCCESS if count else messages.WARNING)
        for reason in sorted(reasons)[:5]:
            self.message_user(request, reason, messages.WARNING)
