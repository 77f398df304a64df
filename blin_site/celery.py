"""The Celery app."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "blin_site.settings")

app = Celery("blin", include=["experiments_app.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
