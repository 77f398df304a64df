"""Wiring of the site: settings, URLs, the Celery app and the WSGI app."""
