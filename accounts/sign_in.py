"""django-allauth, told who may sign up and what to write in the audit log."""

from functools import partial
from typing import Any

from allauth.account import signals as account_signals
from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa import signals as mfa_signals
from allauth.socialaccount import signals as social_signals
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.contrib.auth.validators import ASCIIUsernameValidator
from django.core.validators import RegexValidator
from django.http import HttpRequest

from accounts import audit, hints
from accounts.actions.users import may_sign_up, sign_up
from accounts.models import User

TICKET = "ticket"  # in the browser's session, from a set-up or invitation link
# No look-alike letters, since people choose whom to share with by name. A name is also a part of URLs.
USERNAME_VALIDATORS = [ASCIIUsernameValidator(), RegexValidator(r"^\w", "Start with a letter or a digit.")]


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return may_sign_up(request.session.get(TICKET, ""))

    def save_user(self, request: HttpRequest, user: User, form: Any, commit: bool = True) -> User:
        save = partial(super().save_user, request, user, form)
        # A provider's sign-up form comes through here too, already inside `sign_up`.
        return save() if hasattr(form, "sociallogin") else sign_up(request.session.get(TICKET, ""), save)

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **more: Any
    ) -> None:
        if "logged_" not in message_template:  # the page that follows says so well enough
            super().add_message(request, level, message_template, *args, **more)

    def send_mail(self, *args: Any, **options: Any) -> None:
        """No mail is ever sent: accounts have no address."""


class ProviderAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> User:
        return sign_up(request.session.get(TICKET, ""), partial(super().save_user, request, sociallogin, form))


_AUDITED = {
    user_logged_in: "account.signed_in",
    user_logged_out: "account.signed_out",
    account_signals.password_changed: "account.password_changed",
    account_signals.password_set: "account.password_changed",
    mfa_signals.authenticator_added: "account.factor_added",
    mfa_signals.authenticator_removed: "account.factor_removed",
    mfa_signals.authenticator_reset: "account.factor_reset",
    social_signals.social_account_added: "account.provider_added",
    social_signals.social_account_removed: "account.provider_removed",
}


def _record(signal: Any, request: HttpRequest, user: User | None = None, **_: Any) -> None:
    actor = user or request.user
    if isinstance(actor, User) and actor.pk:
        audit.record_for_account(actor, _AUDITED[signal])
        if signal is user_logged_out:
            request.session.delete()  # Django does so only after this signal, too late for the hint
        hints.send(hints.user_topic(actor.pk), "sign-in")


def connect_audit() -> None:
    for signal in _AUDITED:
        signal.connect(_record)
