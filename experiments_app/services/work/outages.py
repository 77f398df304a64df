"""Tells an outage, which passes and is worth waiting for, from a fault in the program."""

import errno
import sqlite3
from enum import Enum

from django.db import InterfaceError, OperationalError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_POSTGRESQL_DISK_FULL = "53100"
_POSTGRESQL_PROGRAM_LIMITS = "54"


class Outage(Enum):
    DISK = "The server’s disk is full or cannot be written to."
    DATABASE = "The server’s database is not answering."


def behind(error: BaseException | None) -> Outage | None:
    """Looks at the error's causes too, since libraries wrap what they catch."""
    while error:
        if outage := _shown_by(error):
            return outage
        error = error.__cause__ or error.__context__
    return None


def _shown_by(error: BaseException) -> Outage | None:
    if isinstance(error, OSError):
        # Python looks for its temporary folder by writing to each candidate, and reports a full one as missing.
        return Outage.DISK if error.errno in _NO_ROOM or "No usable temporary directory" in str(error) else None
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    sqlite_code = getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF  # the higher bits refine it
    state = getattr(error.__cause__, "sqlstate", None) or ""
    if sqlite_code == sqlite3.SQLITE_ERROR or state.startswith(_POSTGRESQL_PROGRAM_LIMITS):
        return None  # the statement is at fault, and waiting will not help
    if sqlite_code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) or state == _POSTGRESQL_DISK_FULL:
        return Outage.DISK
    return Outage.DATABASE
