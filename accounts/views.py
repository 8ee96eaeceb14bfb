"""Pages. Changes are made through the API, by their scripts."""

from collections.abc import Callable
from typing import Any, TypeVar, cast
from uuid import UUID

from csp.decorators import csp_update
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from accounts import access
from accounts.actions.users import delete_account
from accounts.errors import RefusedError
from accounts.models import Role, User

View = TypeVar("View", bound=Callable[..., HttpResponse])


def member_page(view: View) -> View:
    """It needs a sign-in, and may unlock the vault, whose Argon2 is WebAssembly."""
    allow_wasm = csp_update({"script-src": ["'wasm-unsafe-eval'"]})
    return cast(View, never_cache(login_required(allow_wasm(view))))


def page_context(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    return {
        "site": settings.SITE,
        "open_signup": settings.OPEN_SIGNUP,
        "runs_a_team": lambda: isinstance(user, User) and access.runs_a_team(user),
    }


@require_safe
@never_cache
def entry(request: HttpRequest, kind: str) -> HttpResponse:
    """Where links with a secret land. Its script keeps the secret through signing in."""
    return render(request, "accounts/entry.html", {"kind": kind})


@require_safe
@member_page
def welcome(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/welcome.html")


@require_safe
@member_page
def vault(request: HttpRequest) -> HttpResponse:
    if not hasattr(request.user, "vault"):
        return redirect("welcome")
    return render(request, "accounts/vault.html", {"is_fresh": access.signed_in_just_now(request)})


@require_safe
@member_page
def machines(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/machines.html", {"machines": access.machines_of(access.signed_in(request))})


@require_safe
@member_page
def teams(request: HttpRequest) -> HttpResponse:
    first = access.memberships_of(access.signed_in(request)).first()
    return redirect("team", first.team_id) if first else redirect("welcome")


@require_safe
@member_page
def team(request: HttpRequest, team_id: UUID) -> HttpResponse:
    user = access.signed_in(request)
    mine = access.membership_in(user, team_id)
    context = {
        "mine": mine,
        "memberships": access.memberships_of(user),
        "members": access.members_of(mine),
        "invitations": access.invitations_of(mine) if mine.administers else None,
        "roles": [role for role in Role if role != Role.OWNER],
    }
    return render(request, "accounts/team.html", context)


@require_http_methods(["GET", "POST"])
@member_page
def delete(request: HttpRequest) -> HttpResponse:
    user, is_fresh = access.signed_in(request), access.signed_in_just_now(request)
    if request.method == "POST" and is_fresh:
        try:
            if request.POST.get("username", "").strip().lower() != user.username.lower():
                raise RefusedError("That is not your user name. Nothing was deleted.")
            delete_account(user)
        except RefusedError as error:
            messages.error(request, str(error))
        else:
            logout(request)
            messages.success(request, "Your account has been deleted.")
            return redirect("account_login")
    return render(request, "accounts/delete.html", {"is_fresh": is_fresh})
