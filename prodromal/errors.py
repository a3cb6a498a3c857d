"""The errors that users are meant to read."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or usage. The message gives the place, the value and the next step."""


class IngestRefusedError(InputError):
    """A download cannot be loaded. `problems` has a sentence for each thing to put right."""

    def __init__(self, problems: Iterable[str]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        advice = "Nothing was loaded. Correct the files or download them again, then rerun."
        return "\n".join([*self.problems, advice])


class WarehouseBusyError(RuntimeError):
    """Another process is changing the warehouse; trying again later will work."""


def near_matches(name: str, known: Iterable[str]) -> str:
    """A sentence suggesting what `name` was meant to be, or nothing."""
    matches = get_close_matches(name, list(known), n=3, cutoff=0.6)
    return f" Did you mean {' or '.join(matches)}?" if matches else ""


def abridged(names: Sequence[str], most: int = 12) -> str:
    """A list for a message, cut short when it is long."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
