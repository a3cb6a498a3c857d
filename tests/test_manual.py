"""Every example in the README and docs/ runs, shortened, or is listed here with the reason why not.

Each starts in a folder of its own, which holds those of `manual_inputs.INPUTS` that it names.
"""

import re
import runpy
import shlex
import shutil
import sys
import tomllib
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest

import prodromal
from prodromal.pipelines import simulate
from prodromal.pipelines.dictionary import data_dictionary
from prodromal.pipelines.studies import reproduction, runner, study_file
from tests.manual_inputs import INPUTS

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}

# By how a shell command, or any other block, starts.
CANNOT_RUN = {
    "make ": "installs the package, and runs these tests",
    "source .venv/": "changes the user's shell",
    "15 3 * * * ": "a line for cron",
    "[Service]": "a unit for systemd",
    "[Timer]": "a unit for systemd",
    "from dask_jobqueue ": "needs SLURM",
    "dask ": "needs the machine that it names; tests/workers runs it on loopback",
    "prodromal run ecog-dyad --out runs/dyad --scheduler ": "needs that machine too",
    "prodromal run survey-domains --out runs/paper ": "downloads BERT, and needs a GPU",
    "duckdb ": "needs DuckDB's own command",
    "Rscript ": "needs R",
    "NUMBA_NUM_THREADS=1 ": "the audit's validation, on thousands of cohorts",
}
# These tests run all of a page's blocks in one language, and check what they give.
RUN_ELSEWHERE = {
    ("tutorial.md", "sh"): "tests/studies/test_tutorial.py",
    ("surveys.md", "sql"): "tests/ingest/test_surveys.py",
}
# Output, diagrams and the content of files.
NOT_CODE = ("text", "csv", "yaml")

PARTICIPANTS = 1200
# What makes each kind of study quick. An example's own settings outrank these.
SHORTER = {
    "survival": {"validation.repeats": 0, "validation.replicates": 100, "sensitivity": {}},
    "forecast": {"models": ["linear"], "seeds": 1, "inner_folds": 2},
    "items": {
        "next_visit": False,
        "validation": {"folds": 2, "repeats": 1, "half_samples": 20},
    },
    "domains": {"models": ["ridge"], "ablations": [], "folds": 2},
}
# A frame that a page's Python leaves, and the number of rows that it exceeds.
FRAMES = {"sql.md": ("cohort", 0), "python.md": ("forecasts", 100), "predict.md": ("risks", 0)}


class Example(NamedTuple):
    page: str
    line: int
    language: str
    text: str

    @property
    def steps(self):
        """The commands of a shell block. Any other block is one step."""
        if self.language != "sh":
            return [self.text]
        return [line for line in self.text.replace("\\\n", "").splitlines() if line]

    @property
    def runnable(self):
        return [step for step in self.steps if not step.startswith(tuple(CANNOT_RUN))]


def examples_in(page):
    text = PAGES[page].read_text(encoding="utf-8")
    for found in re.finditer(r"^ *```(.*?)\n(.*?)^ *```$", text, re.DOTALL | re.MULTILINE):
        language, body = found.groups()
        if language == "text" and re.search(r"^duckdb |(^|/)prodromal \w", body, re.MULTILINE):
            language = "sh"
        yield Example(page, text.count("\n", 0, found.start()) + 1, language, body)


def blocks(page, language):
    return [example.text for example in examples_in(page) if example.language == language]


EXAMPLES = [example for page in PAGES for example in examples_in(page)]
TO_RUN = [
    example
    for example in EXAMPLES
    if example.runnable
    and example.language not in NOT_CODE
    and (example.page, example.language) not in RUN_ELSEWHERE
]


def each(language):
    chosen = [example for example in TO_RUN if example.language == language]
    return pytest.mark.parametrize("example", chosen, ids=lambda e: f"{e.page}:{e.line}")


@pytest.fixture
def shortened(monkeypatch, no_drawing):
    """Small simulations, and short studies on one core, from the command line and Python alike."""
    load, write = study_file.load, simulate.simulate

    def load_shorter(study, changes):
        whole = next(iter(load(study, changes).values()))
        shorter = SHORTER[whole.kind].copy()
        for name in getattr(whole, "audit", ()):
            shorter |= {f"audit.{name}.permutations": 0, f"audit.{name}.windows": []}
        return load(study, shorter | changes)

    def write_fewer(directory, participants=None, **options):
        size = min(participants or PARTICIPANTS, PARTICIPANTS)
        return write(directory, participants=size, **options)

    monkeypatch.setattr(study_file, "load", load_shorter)
    monkeypatch.setattr(simulate, "simulate", write_fewer)
    for module in (runner, reproduction):
        monkeypatch.setattr(module, "usable_threads", lambda jobs: 1)
    # --jobs sets these for the whole process.
    for variable in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.setenv(variable, "1")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("manual")


@pytest.fixture
def stock(store, shortened):
    """The path of one of `INPUTS`, which is written when it is first asked for."""

    def find(name):
        if not (store / name).exists():
            INPUTS[name](store / name, find)
        return store / name

    return find


@pytest.fixture
def inputs(example, stock, cli):
    """An example that makes no warehouse of its own is also given the default one."""
    names = set(re.findall(r"[\w./-]+", example.text))
    names = {name.partition("/")[0] for name in names} | names
    if re.search(r"prodromal[ .]ingest", example.text):
        names -= {"warehouse", "paquid"}
    elif re.search(r"prodromal[ .](run|predict|sql|connect)", example.text):
        names.add("warehouse")
    for name in names & set(INPUTS):
        copy = shutil.copyfile if stock(name).is_file() else partial(shutil.copytree, symlinks=True)
        copy(stock(name), name)


@each("sh")
def test_commands_run(example, inputs, cli, monkeypatch):
    for line in example.runnable:
        command, _, saved_as = line.partition(" > ")
        program, *arguments = shlex.split(command, comments=True)
        if program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(arguments[0], run_name="__main__")
            continue
        assert program == "prodromal", f"Run this, or add it to CANNOT_RUN: {line}"
        code, out, err = cli(*arguments)
        assert code == 0, f"{line}: {err}"
        if saved_as:
            Path(saved_as).write_text(out, encoding="utf-8")


@each("python")
def test_python_runs(example, inputs):
    exec(example.text, names := {})
    if example.page in FRAMES:
        frame, rows = FRAMES[example.page]
        assert names[frame].height > rows


@each("sql")
def test_queries_give_rows(example, stock):
    with prodromal.connect(stock("warehouse")) as connection:
        assert connection.sql(example.text).fetchall()


@each("toml")
def test_settings_are_valid(example):
    """A part of a study file is tried in the whole one that survival.md begins with."""
    settings = tomllib.loads(example.text)
    whole = {} if "kind" in settings else tomllib.loads(blocks("survival.md", "toml")[0])
    models = {"models": whole["models"] | settings.get("models", {})} if whole else {}
    study_file.validate(whole | settings | models, example.page)


def test_no_example_is_passed_over():
    assert [e for e in TO_RUN if e.language not in ("sh", "python", "sql", "toml")] == []
    assert len(blocks("sql.md", "sql")) > 10
    fences = sum(page.read_text(encoding="utf-8").count("```") for page in PAGES.values())
    assert fences == 2 * len(EXAMPLES)


def test_every_exception_is_still_needed():
    steps = [step for example in EXAMPLES for step in example.steps]
    assert [start for start in CANNOT_RUN if not any(s.startswith(start) for s in steps)] == []
    for (page, language), test in RUN_ELSEWHERE.items():
        assert f'blocks("{page}", "{language}")' in (ROOT / test).read_text(encoding="utf-8")


def test_the_data_dictionary_is_up_to_date():
    assert PAGES["data-dictionary.md"].read_text() == data_dictionary()


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    text = PAGES[page].read_text(encoding="utf-8")
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[page].parent / (file or page)
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert heading in anchors, file
