"""Django's settings. All that an operator may change comes from the environment: see docs/server.md."""

from pathlib import Path

from csp.constants import NONCE, NONE, SELF, UNSAFE_INLINE

from config import environment
from config.bundle_tags import cache_hashed_files
from shellboard.home import private_folder
from shellboard.site import LOOPBACK_NAMES, configured_site

CONFIG_DIR = Path(__file__).resolve().parent
STATE_DIR = private_folder("server")
SITE = configured_site()

SECRET_KEY = environment.secret_key(STATE_DIR)
DEBUG = environment.flag("SHELLBOARD_DEBUG", default=False)
ALLOW_UNLINKED = environment.flag("SHELLBOARD_ALLOW_UNLINKED", default=SITE.is_loopback)
ALLOWED_HOSTS = [SITE.host, *LOOPBACK_NAMES]
FORCE_SCRIPT_NAME = SITE.path or None

INSTALLED_APPS = [
    "daphne",
    "servestatic",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.staticfiles",
    "csp",
    "accounts",
    "sessions_app",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "config.urls"
ASGI_APPLICATION = "config.asgi.application"
AUTH_USER_MODEL = "accounts.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": STATE_DIR / "shellboard.sqlite3",
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL",
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
        },
    }
}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside this package.
        "DIRS": [next(filter(Path.is_dir, (CONFIG_DIR / "templates", CONFIG_DIR.parent / "templates")))],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": ["django.template.context_processors.request"],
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

CSRF_COOKIE_SECURE = SITE.scheme == "https"
SECURE_REFERRER_POLICY = "same-origin"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF, NONCE],
        "style-src-attr": [UNSAFE_INLINE],  # xterm.js colours cells this way where there is no WebGL
        "img-src": [SELF],
        "connect-src": [SELF],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
