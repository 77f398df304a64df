"""Addresses of static files that change with their content, so that a browser can keep each for good."""

import zlib
from functools import cache
from pathlib import Path

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage


class Versioned(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        return f"{super().url(name)}?v={_checksum(name)}"


@cache
def _checksum(name: str) -> str:
    """Blank if there is no such file: WhiteNoise asks about shortened names, to learn whether a name has a hash."""
    path = finders.find(name)
    return f"{zlib.crc32(Path(path).read_bytes()):08x}" if path else ""
