"""Pages."""

from allauth.account.urls import urlpatterns as account_patterns
from django.conf import settings
from django.urls import URLPattern, URLResolver, include, path, re_path

from accounts import views

# The rest of allauth's account pages need a mail server.
_ACCOUNT_PAGES = ("login", "logout", "inactive", "signup", "reauthenticate", "change_password", "set_password")

urlpatterns: list[URLPattern | URLResolver] = [
    re_path(r"^(?P<kind>setup|join|link)/?$", views.entry, name="entry"),
    path("welcome/", views.welcome, name="welcome"),
    path("vault/", views.vault, name="vault"),
    path("machines/", views.machines, name="machines"),
    path("teams/", views.teams, name="teams"),
    path("teams/<uuid:team_id>/", views.team, name="team"),
    path("accounts/delete/", views.delete, name="delete_account"),
    path("accounts/", include([p for p in account_patterns if p.name.removeprefix("account_") in _ACCOUNT_PAGES])),
    path("accounts/2fa/", include("allauth.mfa.urls")),
]
if settings.OIDC_ISSUER:
    urlpatterns += [
        path("accounts/provider/", include("allauth.socialaccount.urls")),
        path("accounts/", include("allauth.socialaccount.providers.openid_connect.urls")),
    ]
