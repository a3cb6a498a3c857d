"""Runs the benchmarks and writes their tables into docs/benchmarks.md.

python -m benchmarks              all of them, which takes an hour on two cores
python -m benchmarks NAME...      those sections only
"""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "benchmarks.md"
# A section lies between <!-- NAME --> and <!-- end -->, and is the output of benchmarks.NAME.
SECTION = re.compile(r"<!-- (\w+) -->\n.*?<!-- end -->", re.DOTALL)


def hardware():
    described = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    model = re.search(r"model name\s*: (.*)", described)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"Python {platform.python_version()}"
    )


def rewrite(page, name, tables):
    """`page` with the section `name` replaced."""
    section = f"<!-- {name} -->\n{tables.strip()}\n\n"
    section += f"*`python -m benchmarks {name}`; {hardware()}.*\n<!-- end -->"
    return SECTION.sub(lambda found: section if found[1] == name else found[0], page)


def main():
    known = SECTION.findall(PAGE.read_text())
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"There is no benchmark {min(unknown)}. Choose from {', '.join(known)}.")
    for name in sys.argv[1:] or known:
        print(f"Running {name}", file=sys.stderr)
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        tables = subprocess.check_output(command, cwd=ROOT, text=True)
        # A peer may log to standard output before the first table.
        PAGE.write_text(rewrite(PAGE.read_text(), name, tables[tables.index("###") :]))


if __name__ == "__main__":
    main()
