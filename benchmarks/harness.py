"""Time entrants side by side and print the results as a Markdown table."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from typing import NamedTuple

BUDGET_SECONDS = 1.0
MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


@dataclass(frozen=True)
class Timing:
    """Seconds for one call. `extrapolated` marks a figure scaled up from part of the work."""

    seconds: float
    answer: object = None
    extrapolated: bool = False

    def scaled(self, factor):
        return Timing(self.seconds * factor, self.answer, extrapolated=True)


def measure(call):
    """The best of as many calls as fit in the budget, and at least three unless they are slow.

    The first call is timed too; any loading or compiling in it loses to the later calls. A call
    that takes over three seconds is made only once, so warm slow entrants up on a small input.
    """
    seconds = []
    while sum(seconds) < BUDGET_SECONDS or (len(seconds) < 3 and min(seconds) < 3):
        started = time.perf_counter()
        answer = call()
        seconds.append(time.perf_counter() - started)
    return Timing(min(seconds), answer)


class Process(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


def timed_process(arguments, folder):
    """Run Python afresh in `folder`. The peak is that of the largest process that it started."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, stdout=output, stderr=log
        )
        _, child.returncode, used = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        log.seek(0)
        if child.returncode:
            sys.exit(f"{' '.join(arguments)} failed:\n{log.read()}")
        return Process(seconds, used.ru_maxrss / MAXRSS_PER_MB, output.read())


def print_table(title, header, rows, note=""):
    """Print a titled Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    print(f"### {title}\n")
    print("\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines))
    print(f"\n{note}\n" if note else "", flush=True)


def print_race(title, results, note=""):
    """Print `{input: {entrant: Timing}}` in milliseconds. The first entrant of each input is ours.

    An entrant that an input lacks is shown as a dash.
    """
    entrants = list(dict.fromkeys(name for timings in results.values() for name in timings))
    rows = []
    for label, timings in results.items():
        ours, *peers = timings.values()
        lead = min(peer.seconds for peer in peers) / ours.seconds
        rows.append([label, *(_cell(timings.get(name)) for name in entrants), f"{lead:.1f}×"])
    print_table(f"{title} (ms)", ["Input", *entrants, "Fastest peer ÷ ours"], rows, note)


def _cell(timing):
    if timing is None:
        return "–"
    milliseconds = timing.seconds * 1000
    text = f"{milliseconds:,.0f}" if milliseconds >= 100 else f"{milliseconds:.3g}"
    return f"≈{text}" if timing.extrapolated else text
