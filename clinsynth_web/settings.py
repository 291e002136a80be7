"""Settings, from the environment. docs/running.md lists every variable."""

import math
from contextlib import suppress
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path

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


HOME = make_home(home_folder())
DEMO = env.bool("CLINSYNTH_DEMO", default=False)
MODELS_FOLDER = Path(folder).expanduser() if (folder := env.str("CLINSYNTH_MODELS", default="")) else None
DEBUG = False
SECRET_KEY = site_key(HOME, "django").hex()

# A wheel carries templates and static files inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

# From the lowest layer to the highest: a failed job's rows are swept in the reverse order.
INSTALLED_APPS = [
    "django.contrib.auth",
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
    "apps.demo",
    "clinsynth_web",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "apps.base.middleware.never_stored",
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
TIME_ZONE = env.str("CLINSYNTH_TIME_ZONE", default="UTC")

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator", "OPTIONS": {"user_attributes": ["username", "name"]}},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATORS}.NumericPasswordValidator"},
]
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

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("CLINSYNTH_ALLOWED_HOSTS", default=[])]
if env.bool("CLINSYNTH_HTTPS", default=False):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60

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
CELERY_BROKER_TRANSPORT_OPTIONS = {"connect_args": {"timeout": 30}} if "sqlite" in CELERY_BROKER_URL else {}
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
JOB_LEASE = timedelta(seconds=_positive("CLINSYNTH_JOB_LEASE_SECONDS", 60))
# For tests: run each job in the process that asks for it.
JOBS_INLINE = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": "apps.base.logs.DiscreetFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["console"], "level": env.str("CLINSYNTH_LOG_LEVEL", default="WARNING").upper()},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # Its lines quote what was typed as a user name, which is sometimes a password.
        "axes": {"level": "ERROR"},
    },
}
