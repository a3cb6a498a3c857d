"""The files that the manual's examples take for granted. All are simulated or invented.

Each function writes one at `path`, and gets any other that it needs from `stock(name)`.
"""

import runpy
import shutil
from pathlib import Path

import numpy as np
import polars as pl

import prodromal
from tests.downloads import write_table

EXAMPLES = Path(__file__).parents[1] / "examples"


def download(path, stock):
    prodromal.simulate(path)


def warehouse(path, stock):
    """Two releases, the later with a table that has no contract."""
    earlier, vitals = path.with_name("earlier"), path.with_name("VITALS.csv")
    prodromal.simulate(earlier, as_of="2024-06-01")
    prodromal.ingest(earlier, warehouse=path)
    with prodromal.connect(path) as connection:
        rows = connection.sql("select participant_id, 'bl', 70, 1 from cu_cohort").fetchall()
    write_table(vitals, [["RID", "VISCODE2", "VSWEIGHT", "SIMULATED"], *rows])
    prodromal.ingest([stock("download"), vitals], warehouse=path)


def survival_run(path, stock):
    prodromal.run(EXAMPLES / "ptau217" / "study.toml", warehouse=stock("warehouse"), out=path)


def copy_of(name):
    return lambda path, stock: shutil.copytree(stock(name), path)


def clinic(path, stock):
    person = {"ID": "A", "age": 72, "female": 1, "apoe4_carrier": 0, "mmse": 28}
    pl.DataFrame([person | {"plasma_ptau217": 0.11}]).write_excel(path)


def paquid_like(path, stock):
    """The columns of lcmm's `paquid`, for 300 people seen five times."""
    random, people = np.random.default_rng(0), 300
    person, visit = np.divmod(np.arange(5 * people), 5)
    entry, onset = random.uniform(66, 80, people)[person], random.integers(1, 12, people)[person]
    columns = {
        "ID": person + 1,
        "age": entry + 2 * visit,
        "age_init": entry - 1,
        "dem": (onset < 5).astype(int),
        "agedem": entry + np.minimum(2 * onset - 1, 8),
        **{name: random.integers(2, size=people)[person] for name in ("male", "CEP")},
        **{
            name: random.binomial(top, 0.85 - 0.03 * visit)
            for name, top in {"MMSE": 30, "BVRT": 15, "IST": 40, "CESD": 20, "HIER": 3}.items()
        },
    }
    pl.DataFrame(columns).write_csv(path)


def paquid_warehouse(path, stock):
    prepare = runpy.run_path(str(EXAMPLES / "paquid" / "prepare.py"))["prepare"]
    visits = prepare(pl.read_csv(stock("paquid.csv")))
    visits.write_csv(path.with_name("visits.csv"))
    prodromal.ingest(path.with_name("visits.csv"), source="visits", warehouse=path)


def mhas(path, stock):
    prodromal.simulate(path, source="mhas", participants=100)


def nhanes(path, stock):
    write_table(path / "DEMO_G.csv", "SEQN | RIAGENDR\n1 | 2\n2 | 1")


def own_survey(path, stock):
    write_table(path / "people.csv", "id | hours\n1 | 40\n2 | 35")


def own_description(path, stock):
    path.mkdir()
    (path / "survey.yaml").write_text(
        "name: village\nperson: id\ntables: {people: {files: people*}}\n"
        "domains: {work: {variables: hours}}\n"
    )


# By the name that an example gives it.
INPUTS = {
    "cohort.csv": paquid_like,
    "clinic.xlsx": clinic,
    "data": own_survey,
    "download": download,
    "downloads": copy_of("download"),
    "examples": lambda path, stock: shutil.copytree(EXAMPLES, path),
    "mhas": mhas,
    "my-survey": own_description,
    "nhanes": nhanes,
    "paquid": paquid_warehouse,
    "paquid.csv": paquid_like,
    "runs/after": copy_of("runs/ptau217"),
    "runs/before": copy_of("runs/ptau217"),
    "runs/ptau217": survival_run,
    "warehouse": warehouse,
}
