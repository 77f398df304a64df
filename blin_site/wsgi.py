"""The WSGI app."""

import os

from django.core.wsgi import get_wsgi_application

from blin_site.bodies import with_whole_bodies

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "blin_site.settings")
site = get_wsgi_application()
application = with_whole_bodies(site)
