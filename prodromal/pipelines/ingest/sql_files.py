"""Reads the package's SQL files, in an order in which each finds what it needs."""

import re
from functools import cache
from graphlib import TopologicalSorter
from itertools import takewhile
from pathlib import Path

SQL = Path(__file__).parents[2] / "sql"


@cache
def sql_files(*folders: str) -> dict[str, str]:
    """The text of each file in `folders` by name, after the files whose names it mentions."""
    texts = {
        path.stem: path.read_text(encoding="utf-8")
        for folder in folders
        for path in sorted((SQL / folder).glob("*.sql"))
    }
    mentions = {
        name: sorted(({*re.findall(r"\w+", re.sub("--.*", "", text))} & {*texts}) - {name})
        for name, text in texts.items()
    }
    return {name: texts[name] for name in TopologicalSorter(mentions).static_order()}


def opening_comment(text: str) -> str:
    """The `--` lines with which a SQL file starts, as one paragraph."""
    lines = takewhile(lambda line: line.startswith("--"), text.lstrip().splitlines())
    return " ".join(line.lstrip("- ") for line in lines)
