import pytest

import prodromal


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """A warehouse with just enough simulated people for the ECog study."""
    folder = tmp_path_factory.mktemp("small")
    prodromal.simulate(folder / "download", participants=1000)
    prodromal.ingest(folder / "download", warehouse=folder / "warehouse")
    return folder / "warehouse"
