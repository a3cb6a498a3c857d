"""The errors that end a command with a message, and how a scheduler or monitor is told of each."""

from typing import NamedTuple

from prodromal.errors import InputError, WarehouseBusyError


class Failure(NamedTuple):
    """An exit status, and the `status` that `--json` prints."""

    exit_code: int
    status: str


_FAILURES = {
    InputError: Failure(2, "refused"),
    # EX_TEMPFAIL in sysexits.h: try again later.
    WarehouseBusyError: Failure(75, "busy"),
    OSError: Failure(1, "failed"),
}
EXPECTED = tuple(_FAILURES)


def failure(error: Exception) -> Failure:
    """How one of the `EXPECTED` errors is reported."""
    return next(found for kind, found in _FAILURES.items() if isinstance(error, kind))
