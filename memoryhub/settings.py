"""Every setting that a user can change comes from the environment."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import dj_database_url
import tzlocal

from memoryhub.core.full_disk import explain_full_disk
from memoryhub.core.home import data_folder
from memoryhub.core.limits import MAX_REQUEST_BYTES
from memoryhub.core.public_url import LOOPBACK_HOSTS, parse_public_url

DATA_FOLDER = data_folder()
# With both of these nothing is kept there, and a service may have nowhere to write.
if not (os.environ.get("DATABASE_URL", "").startswith("postgres") and os.environ.get("MEMORYHUB_SECRET_KEY")):
    with explain_full_disk(DATA_FOLDER):
        DATA_FOLDER.mkdir(mode=0o700, parents=True, exist_ok=True)

# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent


@explain_full_disk(DATA_FOLDER)
def _stored_secret_key() -> str:
    path = DATA_FOLDER / "secret-key"
    if not path.exists():
        # Linked into place whole, so that two first commands agree on one key.
        descriptor, name = tempfile.mkstemp(dir=DATA_FOLDER)
        try:
            with open(descriptor, "w") as draft, suppress(FileExistsError):
                print(secrets.token_urlsafe(50), file=draft, flush=True)
                os.fsync(descriptor)
                os.link(name, path)
        finally:
            os.unlink(name)
    return path.read_text().strip()


SECRET_KEY = os.environ.get("MEMORYHUB_SECRET_KEY") or _stored_secret_key()
DEBUG = os.environ.get("MEMORYHUB_DEBUG") == "1"

ALLOWED_HOSTS = list(LOOPBACK_HOSTS)
PUBLIC_URL = ""
if _address := os.environ.get("MEMORYHUB_URL", "").strip():
    try:
        _public = parse_public_url(_address)
    except ValueError as error:
        raise SystemExit(f"MEMORYHUB_URL {error}.") from None
    PUBLIC_URL = _public.origin
    ALLOWED_HOSTS.append(_public.host)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_REDIRECT_EXEMPT = ["^health/?$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "memoryhub",
    "memoryhub.accounts",
    "memoryhub.archive",
    "memoryhub.search",
    "memoryhub.distill",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
]

_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_FOLDER / "hub.sqlite3"}
if os.environ.get("DATABASE_URL"):
    _database = dict(dj_database_url.config())
# A server's thread keeps its connection: a new one has to read the schema, or to start a process.
_database |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        # A transaction that asks for the write lock half-way fails at once; one that starts with it waits.
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        # Without recursive triggers, INSERT OR REPLACE would slip past those that guard the waves.
        # A writer shuts readers out once it spills its pages, which by default is after 2 MB.
        "init_command": "PRAGMA synchronous=FULL; PRAGMA recursive_triggers=ON; PRAGMA cache_spill=8000",
    }
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "sign-in"
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator"},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATORS}.NumericPasswordValidator"},
]
# Cookies ignore ports, so Django's usual names would clash with other apps on localhost.
SESSION_COOKIE_NAME = "memoryhub_session"
CSRF_COOKIE_NAME = "memoryhub_csrf"
CSRF_FAILURE_VIEW = "memoryhub.web.errors.csrf_failure"

ROOT_URLCONF = "memoryhub.urls"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "memoryhub.web.front.front_door",
    # Outside those that set cookies, since it gives a whole answer again.
    "memoryhub.web.forms.once.once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "memoryhub.web.middleware.pages",
]
_CACHED_TEMPLATES = ("django.template.loaders.cached.Loader", ["django.template.loaders.filesystem.Loader"])
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "OPTIONS": {
            # Set up here, since the app that would do it loads the template engine into every command.
            "loaders": [("template_partials.loader.Loader", [_CACHED_TEMPLATES])],
            "builtins": [
                "django.templatetags.static",
                "template_partials.templatetags.partials",
                "memoryhub.web.tags",
                "memoryhub.web.distill.tags",
                "memoryhub.web.distill.recheck",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_REQUEST_BYTES

USE_I18N = False
TIME_ZONE = "UTC"
with suppress(LookupError, ValueError):
    TIME_ZONE = tzlocal.get_localzone_name() or TIME_ZONE

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "memoryhub.core.logs.DiscreetFormatter", "debug": DEBUG}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "memoryhub.requests": {"level": "INFO" if PUBLIC_URL else "WARNING"},
        # A refusal is in the log of requests already, and a short queue of them is no news.
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
