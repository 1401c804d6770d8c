"""The Celery app."""

import os
from threading import Thread

from celery import Celery, beat, bootsteps

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
# Django's checks would load every page and endpoint, of which a worker needs few.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
app = Celery("chandlery")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


class BeatThreadStep(bootsteps.Step):
    """Runs Celery beat as a thread, since `--beat` forks a process that outlives a killed worker.

    Every periodic task is safe to run twice, so each worker can have its own scheduler.
    """

    def create(self, parent: object) -> None:
        service = beat.Service(app, scheduler_cls=beat.Scheduler)
        Thread(target=service.start, name="clock", daemon=True).start()


app.steps["worker"].add(BeatThreadStep)
