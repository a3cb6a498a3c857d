import functools

import polars as pl
import pytest

from prodromal.pipelines.simulate import simulate


@pytest.fixture(scope="session")
def download(tmp_path_factory):
    """A simulated folder for the given settings, made once."""

    @functools.cache
    def make(as_of=None, participants=1200, effects=()):
        folder = tmp_path_factory.mktemp("download")
        simulate(folder, participants=participants, as_of=as_of, effects=dict(effects))
        return folder

    return make


@pytest.fixture(scope="session")
def read():
    """One table of a folder, with numbers as numbers. Dates stay text, which sorts properly."""

    def read(folder, table, columns=None):
        (path,) = [*folder.glob(f"{table}.csv"), *folder.glob(f"*{table}_[0-9][0-9]???20??.csv")]
        return pl.read_csv(path, columns=columns, null_values="", infer_schema_length=None)

    return read
