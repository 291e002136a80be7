"""Settings, from the environment. docs/running.md lists every variable."""

import math
import os
from contextlib import suppress
from datetime import timedelta
from importlib.util import find_spec
from logging import getLevelNamesMapping
from pathlib import Path
from zoneinfo import ZoneInfo

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from apps.base.core.site_keys import site_key
from clinsynth_web.home import home_folder, make_home

django_stubs_ext.monkeypatch()
env = environ.Env()


def _positive(name: str, default: float) -> float:
    with suppress(ValueError):
        if 0 < (value := float(env.str(name, default="") or default)) < 1e6:
            return value
    raise ImproperlyConfigured(f"{name} must be a number above 0")


def _switch(name: str) -> bool:
    """A word that means neither must not leave a protection off."""
    value = env.str(name, default="").strip().lower()
    if value not in (*env.BOOLEAN_TRUE_STRINGS, "", "0", "false", "off", "no", "n"):
        raise ImproperlyConfigured(f"{name} must be 1 or 0")
    return value in env.BOOLEAN_TRUE_STRINGS


HOME = make_home(home_folder())
DEMO = env.bool("CLINSYNTH_DEMO", default=False)
MODELS_FOLDER = Path(folder).expanduser() if (folder := env.str("CLINSYNTH_MODELS", default="")) else None
_master = env.str("CLINSYNTH_MASTER_KEY_FILE", default="")
MASTER_KEY_FILE = Path(_master).expanduser().absolute() if _master else None
DEBUG = False
SECRET_KEY = site_key(HOME, "django").hex()

# A wheel carries templates and static files inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

# From the lowest layer to the highest: a failed job's rows are swept in the reverse order.
INSTALLED_APPS = [
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "apps.base",
    "apps.audit",
    "apps.accounts",
    "apps.projects",
    "apps.notices",
    "apps.jobs",
    "apps.corpora",
    "apps.exports",
    "apps.formats",
    "apps.taggers",
    "apps.budget",
    "apps.annotation",
    "apps.lab",
    "apps.releases",
    "apps.synthesis",
    "apps.readers",
    "apps.attacks",
    "apps.comparison",
    "apps.oversight",
    "apps.disclosures",
    "apps.demo",
    "clinsynth_web",
    "django.contrib.auth",  # After `accounts`, whose `changepassword` takes the place of its own.
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "clinsynth_web.metrics.observed",
    "csp.middleware.CSPMiddleware",
    "apps.base.middleware.never_stored",
    "apps.base.remembering.remembering",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    # Before the CSRF check, which reads the body: a stranger's upload is never written to disk.
    "apps.accounts.middleware.SignInRequired",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "apps.base.middleware.ExplainErrors",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "clinsynth_web.urls"
WSGI_APPLICATION = "clinsynth_web.wsgi.application"
FORM_RENDERER = "apps.base.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "apps.base.templatetags.figures",
                "apps.base.templatetags.layout",
            ],
        },
    }
]

_plotly = find_spec("plotly")
assert _plotly is not None and _plotly.origin is not None  # noqa: PT018
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static", ("plotly", Path(_plotly.origin).parent / "package_data")]
WHITENOISE_USE_FINDERS = True

DATABASES = {"default": env.db_url_config(env.str("DATABASE_URL", default="") or "sqlite://")}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    if not env.str("DATABASE_URL", default=""):
        DATABASES["default"]["NAME"] = HOME / "clinsynth.sqlite3"
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DATABASES["default"].update(CONN_MAX_AGE=300, CONN_HEALTH_CHECKS=True)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Uploads hold notes, so they are spooled inside the home folder and not in the system's temporary one.
FILE_UPLOAD_TEMP_DIR = HOME / "tmp"
FILE_UPLOAD_PERMISSIONS = 0o600
DATA_UPLOAD_MAX_NUMBER_FILES = 1000

LANGUAGE_CODE = "en-gb"
TIME_ZONE = env.str("CLINSYNTH_TIME_ZONE", default="") or "UTC"
try:
    ZoneInfo(TIME_ZONE)
except (KeyError, OSError, ValueError) as error:
    raise ImproperlyConfigured("CLINSYNTH_TIME_ZONE must be a zone's name, such as Europe/Madrid") from error

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "apps.accounts.backends.CodeBackend",
]
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator", "OPTIONS": {"user_attributes": ["username", "name"]}},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATORS}.NumericPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60
OIDC_ISSUER = env.str("CLINSYNTH_OIDC_ISSUER", default="").removesuffix("/.well-known/openid-configuration").rstrip("/")
OIDC_CLIENT_ID = env.str("CLINSYNTH_OIDC_CLIENT_ID", default="")
OIDC_CLIENT_SECRET = os.environ.get("CLINSYNTH_OIDC_CLIENT_SECRET", "")
OIDC_NAME = env.str("CLINSYNTH_OIDC_NAME", default="") or "your organisation"
if OIDC_ISSUER and not (OIDC_ISSUER.startswith(("https://", "http://127.0.0.1:")) and OIDC_CLIENT_ID):
    raise ImproperlyConfigured("CLINSYNTH_OIDC_ISSUER must start with https://, and needs CLINSYNTH_OIDC_CLIENT_ID")
LOGIN_URL = "accounts:sign-in"
LOGIN_REDIRECT_URL = "projects:home"
IDLE_TIMEOUT = timedelta(minutes=_positive("CLINSYNTH_IDLE_MINUTES", 30))
INVITATION_LIFETIME = timedelta(days=_positive("CLINSYNTH_INVITATION_DAYS", 7))
TOKEN_MAX_DAYS = math.ceil(_positive("CLINSYNTH_TOKEN_MAX_DAYS", 90))
SESSION_COOKIE_AGE = 12 * 60 * 60
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
# Browsers share cookies between ports, so the demo must not sign anyone out of a real site on the same host.
SESSION_COOKIE_NAME = "clinsynth_demo" if DEMO else "clinsynth"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

# By account and not by address: a hospital's staff share a few addresses, and a guesser can change theirs.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
AXES_FAILURE_LIMIT = math.ceil(_positive("CLINSYNTH_SIGN_IN_ATTEMPTS", 5))
AXES_COOLOFF_TIME = timedelta(minutes=_positive("CLINSYNTH_LOCKOUT_MINUTES", 15))
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_USERNAME_CALLABLE = "apps.accounts.throttling.attempted_username"
AXES_LOCKOUT_CALLABLE = "apps.accounts.throttling.locked_out"
AXES_DISABLE_ACCESS_LOG = True
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "code"]

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *map(str.strip, env.list("CLINSYNTH_ALLOWED_HOSTS", default=[]))]
if _switch("CLINSYNTH_HTTPS"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

SITE_URL = env.str("CLINSYNTH_URL", default="").rstrip("/")
if SITE_URL and not SITE_URL.startswith(("http://", "https://")):
    raise ImproperlyConfigured("CLINSYNTH_URL must start with https:// or http://")
EMAIL_HOST = env.str("CLINSYNTH_SMTP_HOST", default="")
MAIL_NOTICES = bool(EMAIL_HOST) and not DEMO
_SMTP_PORTS, _smtp = {"starttls": 587, "tls": 465, "none": 25}, env.str("CLINSYNTH_SMTP_SECURITY", default="").lower()
if (_smtp := _smtp or "starttls") not in _SMTP_PORTS:
    raise ImproperlyConfigured("CLINSYNTH_SMTP_SECURITY must be starttls, tls or none")
EMAIL_USE_TLS, EMAIL_USE_SSL = _smtp == "starttls", _smtp == "tls"
EMAIL_PORT = int(_positive("CLINSYNTH_SMTP_PORT", _SMTP_PORTS[_smtp]))
EMAIL_HOST_USER = env.str("CLINSYNTH_SMTP_USER", default="")
EMAIL_HOST_PASSWORD = os.environ.get("CLINSYNTH_SMTP_PASSWORD", "")  # `env` would take a leading $ for a variable.
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("CLINSYNTH_MAIL_FROM", default="")
if EMAIL_HOST and "@" not in DEFAULT_FROM_EMAIL:
    raise ImproperlyConfigured("with CLINSYNTH_SMTP_HOST, set CLINSYNTH_MAIL_FROM to the address that mail comes from")

# The hash is that of the empty string: Plotly adds an empty <style> element and fills it through the CSS object model.
_EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'", _EMPTY_STYLE],
        "img-src": ["'self'", "data:"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "base-uri": ["'none'"],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "apps.accounts.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "apps.base.api.Pagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "apps.base.api.explain_error",
    "URL_FORMAT_OVERRIDE": None,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "ClinSynth API",
    "DESCRIPTION": "Get a token from `POST /api/v1/tokens/`, and send it as `Authorization: Bearer TOKEN`. "
    "Long work answers 202 with a job: poll it until its `state` is `succeeded`, then read its `result`.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": r"/api/v1(/projects/\{project_id\}(?=/[a-z]))?",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    # Fields of one name have different choices in different apps, so each keeps its choices inline.
    "POSTPROCESSING_HOOKS": [],
}

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", default="") or f"sqla+sqlite:///{HOME / 'broker.sqlite3'}"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object] = (
    {"connect_args": {"timeout": 30}} if "sqlite" in CELERY_BROKER_URL else {}
)
if CELERY_BROKER_URL.startswith("redis"):  # Or a page would wait for a broker that hangs.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 10, "max_retries": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None  # A worker waits for its broker, however long.
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
JOB_LEASE = timedelta(seconds=_positive("CLINSYNTH_JOB_LEASE_SECONDS", 60))
# For tests: run each job in the process that asks for it.
JOBS_INLINE = False

METRICS_TOKEN = os.environ.get("CLINSYNTH_METRICS_TOKEN", "")

_FORMATTERS = {"text": "apps.base.logs.DiscreetFormatter", "json": "apps.base.logs.JsonFormatter"}
if (_log_format := env.str("CLINSYNTH_LOG_FORMAT", default="").lower() or "text") not in _FORMATTERS:
    raise ImproperlyConfigured("CLINSYNTH_LOG_FORMAT must be text or json")
if (_log_level := env.str("CLINSYNTH_LOG_LEVEL", default="").upper() or "WARNING") not in getLevelNamesMapping():
    raise ImproperlyConfigured("CLINSYNTH_LOG_LEVEL must be DEBUG, INFO, WARNING or ERROR")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": _FORMATTERS[_log_format]}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["console"], "level": _log_level},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # Its lines quote what was typed as a user name, which is sometimes a password.
        "axes": {"level": "ERROR"},
        # Its own handler would print the URL and the message of an error that Django did not catch.
        "gunicorn.error": {"handlers": ["console"], "propagate": False},
        # At the level of DEBUG, these print the tokens that they exchange.
        "authlib": {"level": "WARNING"},
        "urllib3": {"level": "WARNING"},
    },
}
