"""Where this installation runs: its address, database, broker and mail server."""

from functools import partial
from typing import Any

import environ
from django.http.request import split_domain_port
from django.utils.functional import SimpleLazyObject

from blin_site.address import public_address
from blin_site.data_folder import data_folder
from blin_site.secret_keys import key_in_folder, key_in_postgresql

env = environ.Env()

DATA_DIR = data_folder()

_address = public_address(env.str("BLIN_URL", ""))
_host, _ = split_domain_port(_address.netloc)
_https = _address.scheme == "https"
SITE_URL = _address.geturl()  # for links in emails; empty on one machine
# Health checks come from the machine itself, over plain http.
ALLOWED_HOSTS = [
    host.strip() for host in [_host, *env.list("BLIN_HOSTS", default=[]), "127.0.0.1", "localhost"] if host
]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
# How many proxies add to X-Forwarded-For. With none, the header is the client's own word and is ignored.
TRUSTED_PROXIES = ALLAUTH_TRUSTED_PROXY_COUNT = int(env.str("BLIN_PROXIES", "") or _https)
if _https:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = _address.netloc
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 180 * 24 * 3600  # browsers' preload list, which is hard to leave, asks for a year
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

SENDS_MAIL = bool(env.str("EMAIL_URL", ""))
vars().update(env.email_url_config(env.str("EMAIL_URL", "") or "dummymail://"))
DEFAULT_FROM_EMAIL = env.str("BLIN_MAIL_FROM", "") or f"BLiN Field <blin@{_host or 'localhost'}>"
EMAIL_TIMEOUT = 10

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_SQLITE = "django.db.backends.sqlite3"
_database: dict[str, Any] = {"ENGINE": _SQLITE, "NAME": DATA_DIR / "blin.sqlite3"}
if env.str("DATABASE_URL", ""):
    _database = env.db()
if _database["ENGINE"] == _SQLITE:
    _options = {
        # Readers never wait under WAL, and a writer that takes its lock first never has to give it up.
        # Secure deletion wipes an uploaded file's bytes along with its row.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    }
    SECRET_KEY = env.str("BLIN_SECRET_KEY", "") or key_in_folder(DATA_DIR)
else:
    # A database host that vanishes says nothing, so only these end the wait for it.
    _options = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
    SECRET_KEY = env.str("BLIN_SECRET_KEY", "") or SimpleLazyObject(partial(key_in_postgresql, DATA_DIR))
_database.update(OPTIONS=_options | _database.get("OPTIONS", {}), CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)
DATABASES = {"default": _database}

# A message only wakes the worker, so losing one must be cheap and a dead broker must not hang a request.
CELERY_BROKER_URL = env.str("REDIS_URL", "") or "memory://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS = {
    "polling_interval": 0.02 if CELERY_BROKER_URL.startswith("memory:") else 1,
    "socket_timeout": 2,
    "socket_connect_timeout": 2,
    "max_retries": 0,
}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1  # a busy worker leaves the messages to idle ones
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_RESULT_EXPIRES = None
CELERY_BEAT_SCHEDULER = "experiments_app.tasks:Scheduler"
CELERY_BEAT_SCHEDULE = {
    "work": {"task": "blin.work", "schedule": 10},
    "tidy": {"task": "blin.tidy", "schedule": 3600},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"timed": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "timed"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    # Refused requests and short queues are ordinary, and would bury the link that a first start prints.
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
