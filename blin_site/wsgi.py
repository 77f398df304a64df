"""The WSGI app."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "blin_site.settings")
site = get_wsgi_application()

from experiments_app.transport.bodies import with_whole_bodies  # noqa: E402 - it needs the apps loaded

application = with_whole_bodies(site)
