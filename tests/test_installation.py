"""What an installed copy owes its user: a quick start, completion, and working without extras."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import prodromal
from prodromal.cli import studies
from prodromal.pipelines.studies import study_file

ROOT = Path(__file__).parents[1]
HEAVY = {"numba", "torch", "transformers", "sklearn", "scipy", "polars", "pandas", "distributed"}

WITHOUT_EXTRAS = """
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path

class Hiding(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name not in ("torch", "transformers", "dask", "distributed"):
            return super().find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(PathFinder)] = Hiding

import prodromal
from prodromal.pipelines.studies import study_file

for path in Path("prodromal").rglob("*.py"):
    if "networks" not in path.parts and path.stem != "__main__":
        import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
for name in study_file.SHIPPED:
    if study_file.load(name, {})["default"].deep_learning:
        try:
            prodromal.run(name, warehouse=sys.argv[1], out=sys.argv[2])
        except prodromal.InputError as error:
            assert 'pip install ".[deep]"' in str(error), error
            assert "Without a clone: pip install torch" in str(error), error
        else:
            raise AssertionError(name)
        assert "torch" in study_file.load(name, {})["default"].not_installed
"""

KERNEL = """
from prodromal.stats.compute import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), "compiled" if double.stats.cache_misses else "loaded")
"""


def python(*arguments, cwd=ROOT, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | variables
    done = subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def imported_by(arguments, warehouse):
    done = python("-X", "importtime", "-m", "prodromal", *arguments, cwd=warehouse.parent)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation")
    (folder / "visits.csv").write_text("participant_id,day,mmse\n1,0,29\n1,365,28\n")
    prodromal.ingest(folder / "visits.csv", source="visits", warehouse=folder / "warehouse")
    return folder / "warehouse"


@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["run", "--help"], ["sql", "from cu_cohort"], ["sql", "select 1", "--format=csv"]],
    ids=" ".join,
)
def test_help_and_queries_import_nothing_heavy(arguments, warehouse):
    loaded = imported_by(arguments, warehouse)
    assert "typer" in loaded
    assert not loaded & HEAVY


@pytest.mark.parametrize("arguments", [["new", "survival"], ["status"]], ids=" ".join)
def test_reading_study_files_loads_no_runner(arguments, warehouse):
    assert not imported_by(arguments, warehouse) & {"joblib", "matplotlib", "sklearn"}


def test_a_notebook_is_offered_the_public_functions():
    assert {"ingest", "run", "connect"} < set(dir(prodromal))


def test_a_path_from_python_may_start_at_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    assert prodromal.simulate("~/download", participants=1)[0].parent == home / "download"
    (home / "study.toml").write_text(study_file.template("survival"), encoding="utf-8")
    assert study_file.load("~/study.toml", {})["default"].kind == "survival"


def test_without_extras_all_else_imports_and_a_network_says_what_to_install(warehouse, tmp_path):
    python("-c", WITHOUT_EXTRAS, warehouse, tmp_path / "run")
    assert not any(tmp_path.iterdir())


def test_a_kernel_compiles_once_though_its_folder_is_read_only(tmp_path):
    (tmp_path / "module.py").write_text(KERNEL)
    # A file in a folder's place stops root from writing too.
    (blocked := tmp_path / "__pycache__").touch()

    def run(home):
        variables = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_CACHE_DIR": ""}
        return python("module.py", cwd=tmp_path, **variables)

    assert [run(tmp_path / "home").stdout for _ in range(2)] == ["42 compiled\n", "42 loaded\n"]
    homeless = run(blocked)
    assert homeless.stdout == "42 compiled\n"
    assert "Set NUMBA_CACHE_DIR" in homeless.stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("re", ["releases", "rebuild", "reproduce"]),
        ("run ec", ["ecog-dyad"]),
        ("new surv", ["survival", "survey-domains"]),
        ("run ecog-dyad --sch", ["--scheduler"]),
    ],
)
def test_the_shell_is_offered_commands_studies_and_options(typed, offered):
    asked = {"COMP_WORDS": f"prodromal {typed}", "COMP_CWORD": str(len(typed.split()))}
    done = python("-m", "prodromal", _PRODROMAL_COMPLETE="complete_bash", **asked)
    assert done.stdout.split() == offered


def test_help_names_every_kind_and_shipped_study():
    assert set(study_file.KINDS) == set(studies.KINDS)
    assert set(study_file.SHIPPED) == set(studies.SHIPPED)


def test_the_command_and_the_citation_give_the_version(cli):
    assert cli("--version").out == f"prodromal {prodromal.__version__}\n"
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == prodromal.__version__
