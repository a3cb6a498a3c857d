"""The tutorial's commands and `prodromal new`, as a user would type them."""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

from prodromal.pipelines.studies import study_file
from tests.test_manual import ROOT, blocks

EXAMPLE = ROOT / "examples" / "ptau217" / "study.toml"
SHORTER = ["--set=audit.ptau217.permutations=19", "--set=audit.ptau217.windows=[]"]
SHORTER += ["--set=validation.repeats=0", "--set=validation.replicates=100"]

pytestmark = pytest.mark.usefixtures("no_drawing")


def test_the_tutorial_runs_and_recovers_the_planted_hazard_ratio(cli):
    shutil.copytree(EXAMPLE.parent, "examples/ptau217")
    Path("clinic.csv").write_text(*blocks("tutorial.md", "csv"))
    printed = {}
    for line in "".join(blocks("tutorial.md", "sh")).replace("\\\n", "").splitlines():
        _, command, *arguments = shlex.split(line)
        code, printed[command], err = cli(command, *arguments, *SHORTER * (command == "run"))
        assert code == 0, f"{line}: {err}"

    for run in ("first", "second"):
        results = pl.read_csv(f"runs/{run}/results.csv").rows_by_key("key", named=True, unique=True)
        ratio = results["hazard_ratio.M1.log2(plasma_ptau217)"]
        assert 1.5 < ratio["low"] < 2 < ratio["high"] < 2.6
    a, b, c = pl.read_csv("clinic-risks.csv").rows(named=True)
    assert a["risk_4y"] < c["risk_4y"] < b["risk_4y"]
    assert (a["imputed"], c["imputed"]) == (None, "plasma_ptau217")
    assert pl.read_csv("risks.csv").filter(follow_up="none").height == 784
    assert "hazard_ratio.M1.log2(plasma_ptau217)" in printed["compare"]


def test_the_tutorial_quotes_the_example_and_real_settings():
    (excerpt,) = blocks("tutorial.md", "toml")
    assert excerpt in EXAMPLE.read_text(encoding="utf-8")
    requests = (ROOT / "docs" / "tutorial.md").read_text("utf-8").partition("referee asks")[2]
    settings = re.findall(r"\| `([\w.]+ = .*?)` \|", requests)
    assert len(settings) > 7
    study_file.load(str(EXAMPLE), dict(map(study_file.parse_assignment, settings)))


def test_a_new_study_runs_as_printed(cli, simulated):
    Path("study.toml").write_text(cli("new", "survival").out, encoding="utf-8")
    code, out, err = cli("run", "study.toml", "-w", simulated, "--out", "run")
    assert code == 0, err
    assert "participants with MCI developed dementia" in Path(out.strip()).read_text("utf-8")


def test_every_setting_that_the_template_offers_is_valid(cli):
    text = re.sub(r"^# (?=\[|\w+ = )", "", cli("new", "survival").out, flags=re.MULTILINE)
    Path("study.toml").write_text(text, encoding="utf-8")
    study = study_file.load("study.toml", {})["default"]
    assert study.cohort.confirmed
    assert study.recipe("forest").predictors[-2:] == ["hippocampus", "phase"]


def test_new_prints_a_shipped_study_and_corrects_a_name(cli):
    Path("copy.toml").write_text(cli("new", "ecog-dyad").out, encoding="utf-8")
    assert study_file.load("copy.toml", {}) == study_file.load("ecog-dyad", {})
    code, _, err = cli("new", "survial")
    assert code == 2
    assert "Did you mean survival?" in err
