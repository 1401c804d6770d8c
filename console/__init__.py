"""The Django project: settings, URLs, the page layout and the Celery app."""
