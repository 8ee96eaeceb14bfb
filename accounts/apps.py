"""The app's configuration."""

from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps


class AccountsConfig(AppConfig):
    name = "accounts"
    verbose_name = "Team"

    def ready(self) -> None:
        from accounts.sign_in import connect_audit

        connect_audit()


class AdminSiteConfig(admin_apps.AdminConfig):
    default = False
    default_site = "accounts.admin_site.TeamAdminSite"
