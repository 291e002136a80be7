"""Faults of the machine, as opposed to those of the input or the code."""

import errno

from django.db import OperationalError

DISK_FULL = "The server's disk is full."
DATABASE_AWAY = "The database is busy or cannot be reached."


def is_disk_full(error: BaseException) -> bool:
    """SQLite undoes the whole transaction, so the error that comes out last may be about a savepoint that is gone."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    # The second is a failure to grow the index of its write-ahead log.
    if getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
        return True
    return getattr(error, "sqlstate", "") == "53100" or bool(error.__context__ and is_disk_full(error.__context__))


def is_passing(error: BaseException) -> bool:
    """A lock, a deadlock or a lost connection: the same work may succeed a moment later."""
    if not isinstance(error, OperationalError):
        return False
    if name := getattr(error.__cause__, "sqlite_errorname", ""):
        return name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
    return (getattr(error.__cause__, "sqlstate", None) or "08").startswith(("08", "40", "57P", "53300"))


def explained(error: BaseException) -> tuple[int, str] | None:
    """The status and the sentence for a request that met one."""
    if is_disk_full(error):
        return 507, f"{DISK_FULL} Tell whoever runs it, and then try again."
    return (503, f"{DATABASE_AWAY} Try again in a moment.") if is_passing(error) else None
