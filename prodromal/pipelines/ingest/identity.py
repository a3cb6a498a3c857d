"""A release's id: a hash of its inputs and of the code that builds it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from pathlib import Path

from prodromal import __version__
from prodromal.pipelines.manifest import SourceFile

_PACKAGE = Path(__file__).parents[2]
_BUILDING_CODE = ("data_contracts", "schemas", "sql", "pipelines/ingest")


@cache
def code_hash() -> str:
    """Changes whenever a contract, the SQL or the ingest does."""
    digest = hashlib.sha256(__version__.encode())
    for folder in _BUILDING_CODE:
        for path in sorted((_PACKAGE / folder).rglob("*")):
            if path.suffix in (".py", ".sql", ".yaml"):
                digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def release_id(
    files: Mapping[str, SourceFile],
    withdrawn: Mapping[str, str],
    own_views: Mapping[str, str],
    description: str | None,
) -> str:
    """The same inputs and code always give the same id."""
    inputs = [{name: asdict(file) for name, file in files.items()}, withdrawn, own_views]
    described = json.dumps([code_hash(), description, *inputs], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()[:12]
