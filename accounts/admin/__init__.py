"""The admin site's pages for teams."""

from accounts.admin import audit_log, teams

__all__ = ["audit_log", "teams"]
