"""The manual's commands and queries run, on simulated data."""

import re
import shlex
from pathlib import Path

import pytest

import prodromal
from prodromal.pipelines.dictionary import data_dictionary
from tests.downloads import write_table

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_commands_and_the_cookbook_run(study, cli):
    prodromal.simulate("earlier", participants=300, as_of="2024-06-01")
    study.ingest("earlier")
    prodromal.simulate("download", participants=300)
    vitals = [[rid, "bl", 70, 1] for rid in study.column("select participant_id from cu_cohort")]
    write_table(
        Path("download/VITALS.csv"), [["RID", "VISCODE2", "VSWEIGHT", "SIMULATED"], *vitals]
    )

    for page in ("ingest.md", "releases.md", "sql.md"):
        for line in "".join(blocks(page, "sh")).splitlines():
            code, _, err = cli(*shlex.split(line, comments=True)[1:])
            assert code == 0, f"{line}: {err}"
    (script,) = blocks("sql.md", "python")
    exec(script, names := {})
    assert names["cohort"].height > 0
    queries = blocks("sql.md", "sql")
    assert len(queries) > 10
    for query in queries:
        assert study.rows(query), query


# What makes each command of a page quick. A later --set outranks an earlier one.
SHORTER = {
    "simulate": ["--participants=900"],
    "ecog-dyad": ["--set=audit.ecog.permutations=0", "--set=validation.repeats=0"],
    "cdrsb-forecast": [
        '--set=models=["linear", "ensemble"]',
        "--set=seeds=1",
        "--set=inner_folds=2",
    ],
    "adas-items": [
        *("--set=next_visit=false", "--set=validation.folds=2"),
        *("--set=validation.repeats=1", "--set=validation.half_samples=20"),
    ],
    "survey-domains": ["--set=models=ridge", "--set=ablations=[]", "--set=folds=2"],
}


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    prodromal.simulate(folder / "download", participants=1500)
    prodromal.ingest(folder / "download", warehouse=folder / "warehouse")
    return folder / "warehouse"


@pytest.mark.parametrize("page", ["studies", "forecast", "adas-items", "survey-domains"])
def test_each_studys_commands_run(page, simulated, cli, monkeypatch, no_drawing):
    monkeypatch.setenv("PRODROMAL_WAREHOUSE", str(simulated))
    for line in "".join(blocks(f"{page}.md", "sh")).splitlines():
        command, _, saved_as = line.partition(" > ")
        _, *arguments = shlex.split(command)
        arguments += SHORTER.get(arguments[arguments[0] == "run"], [])
        code, out, err = cli(*arguments, *["--jobs=1"] * (arguments[0] in ("run", "reproduce")))
        assert code == 0, f"{line}: {err}"
        if saved_as:
            Path(saved_as).write_text(out)


def test_the_python_page_runs(cli, no_drawing):
    (script,) = blocks("python.md", "python")
    exec(script, names := {})
    assert names["forecasts"].height > 100


def test_the_data_dictionary_is_up_to_date():
    assert (ROOT / "docs" / "data-dictionary.md").read_text() == data_dictionary()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
