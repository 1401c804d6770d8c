"""The Django project: settings, URLs, the page frame and the Celery app."""
