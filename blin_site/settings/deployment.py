"""Where this installation runs: its address, database, broker and mail server."""

import environ

from blin_site.data_folder import data_folder, secret_key

env = environ.Env()

DATA_DIR = data_folder()
SECRET_KEY = env.str("BLIN_SECRET_KEY", "") or secret_key(DATA_DIR)
ALLOWED_HOSTS = env.list("BLIN_HOSTS", default=["127.0.0.1", "localhost"])
SITE_URL = env.str("BLIN_URL", "").rstrip("/")  # the public address, for links in emails

SENDS_MAIL = bool(env.str("EMAIL_URL", ""))
vars().update(env.email(default="dummymail://"))

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db()}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / "blin.sqlite3",
            "OPTIONS": {
                # Readers never wait under WAL, and a writer that takes its lock first never has to give it up.
                # Secure deletion wipes an uploaded file's bytes along with its row.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
            },
        }
    }
DATABASES["default"].update(CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)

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

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"timed": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "timed"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    # Refused requests and short queues are ordinary, and would bury the link that a first start prints.
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
