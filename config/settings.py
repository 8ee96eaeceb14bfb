"""Django's settings. All that an operator may change comes from the environment: see docs/server.md."""

import hashlib
from pathlib import Path
from typing import Any

from csp.constants import NONCE, NONE, SELF, UNSAFE_INLINE

from config import environment
from config.bundle_tags import cache_hashed_files
from shellboard.errors import UserError
from shellboard.home import private_folder
from shellboard.site import LOOPBACK_NAMES, Site, configured_site

CONFIG_DIR = Path(__file__).resolve().parent
STATE_DIR = private_folder("server")
SITE = configured_site()

DATABASE_URL, REDIS_URL = environment.services()
SECRET_KEY = environment.secret_key(STATE_DIR)
DEBUG = environment.flag("SHELLBOARD_DEBUG", default=False)
if DEBUG and not SITE.is_loopback:
    raise UserError("SHELLBOARD_DEBUG shows settings to anyone. Unset it, or set SHELLBOARD_SERVER to localhost.")
METRICS_TOKEN = environment.text("SHELLBOARD_METRICS_TOKEN")
CLUSTER_NAME = hashlib.sha256(SITE.url.encode()).hexdigest()[:8]  # pub/sub ignores Redis's database number
ALLOW_UNLINKED = environment.flag("SHELLBOARD_ALLOW_UNLINKED", default=SITE.is_loopback)
OPEN_SIGNUP = environment.flag("SHELLBOARD_OPEN_SIGNUP", default=False)
TRUSTED_PROXIES = environment.networks("SHELLBOARD_TRUSTED_PROXIES")
OIDC_ISSUER = environment.text("SHELLBOARD_OIDC_ISSUER")
PUSH_ORIGINS = environment.text("SHELLBOARD_PUSH_ORIGINS").replace(",", " ").split()
ALLOWED_HOSTS = [SITE.host, *LOOPBACK_NAMES]
FORCE_SCRIPT_NAME = SITE.path or None

INSTALLED_APPS = [
    "daphne",
    "servestatic",
    "accounts.apps.AdminSiteConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "csp",
    "rest_framework",
    "drf_spectacular",
    "accounts.apps.AccountsConfig",
    "sessions_app",
    "approvals",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "config.urls"
ASGI_APPLICATION = "config.asgi.application"
AUTH_USER_MODEL = "accounts.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": STATE_DIR / "shellboard.sqlite3",
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-65536",  # in KiB, taken only as needed
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
        },
    }
}

if DATABASE_URL:
    DATABASES["default"] = environment.postgresql(DATABASE_URL)

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside this package.
        "DIRS": [CONFIG_DIR / "templates", CONFIG_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "accounts.views.page_context",
            ],
            "libraries": {"bundle": "config.bundle_tags"},
        },
    }
]

BUNDLE_DIR = CONFIG_DIR / "bundle"
STATIC_URL = f"{SITE.path}/static/"
STATICFILES_DIRS = [BUNDLE_DIR]
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_ALLOW_ALL_ORIGINS = False
SERVESTATIC_ADD_HEADERS_FUNCTION = cache_hashed_files

# Throttles count here, and an entry that is pushed out forgets its count.
LOCAL_CACHE = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 50_000}}
CACHES: dict[str, Any] = {"default": LOCAL_CACHE}
if REDIS_URL:
    CACHES["default"] = {"BACKEND": "config.cache.SharedCache", "LOCATION": REDIS_URL}
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 1024 * 1024  # the largest credential, sealed to the most approvers

LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
ACCOUNT_ADAPTER = "accounts.sign_in.AccountAdapter"
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*", "password2*"]
ACCOUNT_USERNAME_VALIDATORS = "accounts.sign_in.USERNAME_VALIDATORS"
ACCOUNT_PRESERVE_USERNAME_CASING = False
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SIGNUP_REDIRECT_URL = "welcome"
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_SESSION_REMEMBER = True
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_PASSKEY_LOGIN_ENABLED = True
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Shellboard"
MFA_TOTP_TOLERANCE = 1
SOCIALACCOUNT_ADAPTER = "accounts.sign_in.ProviderAdapter"
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [environment.oidc_provider(OIDC_ISSUER)] if OIDC_ISSUER else []}}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.SessionAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "accounts.api.policies.Pages",
    "DEFAULT_THROTTLE_CLASSES": ["accounts.api.policies.Throttle"],
    "DEFAULT_THROTTLE_RATES": {"person": "1200/min", "machine": "3000/min", "open": "60/min", "ticket": "20/min"},
    "DEFAULT_SCHEMA_CLASS": "accounts.api.schema.Schema",
    "EXCEPTION_HANDLER": "accounts.api.base.explain",
    "NUM_PROXIES": 0,  # the gateway has already dealt with forwarded addresses
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Shellboard",
    "DESCRIPTION": "People use their sign-in cookie, with X-CSRFToken for changes. Machines use their token.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVERS": [{"url": SITE.url}],
    "SERVE_INCLUDE_SCHEMA": False,
}

CELERY_BROKER_URL = REDIS_URL
CELERY_TASK_IGNORE_RESULT = CELERY_TASK_ACKS_LATE = CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULE_FILENAME = str(STATE_DIR / "beat-schedule")
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    "expire accounts": {"task": "accounts.tasks.expire", "schedule": 600},
    "expire envelopes": {"task": "sessions_app.tasks.expire_envelopes", "schedule": 60},
    "refresh cards": {"task": "sessions_app.tasks.refresh_cards", "schedule": 60},
    "write briefings": {"task": "sessions_app.tasks.write_briefings", "schedule": 3600},  # a day's, soon after it
    "expire drafts": {"task": "approvals.tasks.expire", "schedule": 60},
    "expire sessions": {"task": "sessions_app.tasks.expire", "schedule": 3600},
}
for _entry in CELERY_BEAT_SCHEDULE.values():
    _entry["options"] = {"expires": _entry["schedule"]}  # none pile up while no worker runs

SESSION_COOKIE_NAME = "shellboard_session"  # cookies ignore ports, and localhost has many Django projects
CSRF_COOKIE_NAME = "shellboard_csrf"
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = f"{SITE.path}/"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SITE.scheme == "https"
SECURE_SSL_REDIRECT = SITE.scheme == "https"  # never taken, since the gateway gives every request the site's scheme
SECURE_HSTS_SECONDS = 180 * 24 * 3600 * SECURE_SSL_REDIRECT
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]  # HSTS for other names and for good is not ours to set
CSRF_TRUSTED_ORIGINS = [SITE.origin]
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
SECURE_REFERRER_POLICY = "same-origin"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF, NONCE],
        "style-src-attr": [UNSAFE_INLINE],  # xterm.js colours cells this way where there is no WebGL
        "img-src": [SELF, "data:"],  # the QR code for an authenticator app
        "connect-src": [SELF],
        "manifest-src": [SELF],
        "base-uri": [NONE],
        # Signing in with a provider ends in a redirect to it, perhaps to another host than its issuer's.
        "form-action": [SELF, "https:", Site.parse(OIDC_ISSUER).origin] if OIDC_ISSUER else [SELF],
        "frame-ancestors": [NONE],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "config.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
