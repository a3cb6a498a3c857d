import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from prodromal.cli.main import run
from tests.downloads import Study

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """Reference material and open cohorts, which are kept outside the repository."""
    folder = Path(os.environ.get("PRODROMAL_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip(f"the outside data are not in {folder}")
    return folder


@pytest.fixture(autouse=True)
def _no_ambient_warehouse(monkeypatch):
    monkeypatch.delenv("PRODROMAL_WAREHOUSE", raising=False)


@pytest.fixture
def no_drawing(monkeypatch):
    """Figures take half of a run's time, so a test that looks at none can leave them blank."""
    monkeypatch.setattr("prodromal.pipelines.report.figures.save", lambda *_, **__: b"")


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


class Finished(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command in the test's own folder, where the default warehouse is `study`'s."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            run([str(argument) for argument in arguments])
        return Finished(stop.value.code, *capsys.readouterr())

    return call
