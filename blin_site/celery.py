"""The Celery app. Its messages carry no data: each only asks a worker to look at the database."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "blin_site.settings")

# Enough to wake every worker of a large server. More would only pile up while workers are down or busy.
MOST_WAITING = 100

app = Celery("blin", include=["experiments_app.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


def send(task: str) -> None:
    """Sends the message, unless plenty are waiting already. Raises if the broker does not answer."""
    with app.producer_or_acquire() as producer:
        if producer.channel.queue_declare(app.conf.task_default_queue).message_count < MOST_WAITING:
            app.send_task(task, producer=producer)
