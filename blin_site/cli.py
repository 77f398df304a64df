"""The `blin` command."""

import os
import sys
from importlib import import_module

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

SETTINGS = "blin_site.settings"


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    try:
        import_module(SETTINGS)
    except ImproperlyConfigured as error:  # Django would only say that the command is unknown
        sys.exit(str(error))
    execute_from_command_line()
