"""The `blin` command."""

import os
import sys
from importlib import import_module
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, find_commands, load_command_class

SETTINGS = "blin_site.settings"
APP = "experiments_app"


def main() -> None:
    """Setting Django up loads the models and the engine, which the list of commands and `check-upload` do without."""
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    if sys.argv[1:] in ([], ["--help"], ["-h"]):
        print(_usage())
    elif sys.argv[1] == "check-upload":
        load_command_class(APP, "check-upload").run_from_argv(sys.argv)
    else:
        _run_with_django()


def _usage() -> str:
    names = sorted(find_commands(str(Path(import_module(APP).__path__[0], "management"))))
    ending = "`blin COMMAND --help` explains one. `blin help` also lists Django's own, such as migrate."
    return "\n".join(["Usage: blin COMMAND [OPTIONS]", "", *(f"    {name}" for name in names), "", ending])


def _run_with_django() -> None:
    try:
        import_module(SETTINGS)
    except ImproperlyConfigured as error:  # Django would only say that the command is unknown
        sys.exit(str(error))
    execute_from_command_line()
