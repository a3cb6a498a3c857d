"""Who took part, and how they left: roster, visit registry, demographics, genotype, deaths."""

import numpy as np
import polars as pl

from prodromal.pipelines.simulate import layouts
from prodromal.pipelines.simulate.protocol import ADNI1, ADNI2, ADNI3, ADNI4, SCREENING, TEAM
from prodromal.pipelines.simulate.records import (
    MONTH,
    NOT_TEAM,
    PHASE,
    Batch,
    Cells,
    Tables,
    as_date,
    only,
)

FAILED = pl.col("failed")
# Sites hear of a death only while the person is still in the study.
DIED = pl.col("last") & ~FAILED & NOT_TEAM & (pl.col("died_on") < pl.col("left_on"))


def roster(batch: Batch) -> Tables:
    """ROSTER has a row per person and phase; REGISTRY one per visit, missed visits too."""
    rows = batch.records("ROSTER", pl.col("opens_phase"), share=1, lag=(0, 0))
    yield "ROSTER", rows.table("PHASE PTID RID ID SITEID USERDATE USERDATE2")

    rows = batch.records("REGISTRY", pl.lit(True), share=1, lag=(0, 0))
    phase, done, screening = rows["phase"], rows["done"], rows["month"] == SCREENING
    cells = {
        "EXAMDATE": only(done, pl.col("date")),
        "RGCONDCT": only((phase == ADNI1) & ~screening, done),
        "VISTYPE": only(phase > ADNI1, np.select([done, phase <= ADNI2], [1, 3], 4)),
        "RGSTATUS": only((phase == ADNI1) & screening, 1),
    }
    yield "REGISTRY", rows.form(cells, dated_by="EXAMDATE")


def demographics(batch: Batch) -> Tables:
    """Asked again in every phase."""
    rows = batch.records("PTDEMOG", pl.col("opens_phase") & pl.col("done"), share=0.999)
    born = as_date(rows["born"])
    birth: Cells = {"PTDOB": born.dt.strftime("%m/%Y"), "PTDOBYY": born.dt.year()}
    if batch.as_of < layouts.DATED_NAMES:
        birth = {"PTDOBMM": born.dt.month(), "PTDOBYY": born.dt.year()}
    elif batch.as_of >= layouts.BIRTH_YEAR_AS_DATE:
        birth["PTDOBYY"] = born.dt.truncate("1y")
    recent = rows["entry_phase"] >= ADNI4
    race = only(
        recent,
        rows.pick({"5": 0.56, "4": 0.3, "2": 0.09, "1": 0.01, "4|5": 0.03, "7": 0.01}, True),
        rows.pick({"5": 0.89, "4": 0.07, "2": 0.025, "1": 0.005, "7": 0.01}, True),
    )
    cells = {
        "PTGENDER": 1 + rows["female"],
        **birth,
        "PTHAND": rows.pick({1: 0.9, 2: 0.1}, True),
        "PTMARRY": rows.pick({1: 0.72, 2: 0.11, 3: 0.11, 4: 0.05, 5: 0.01}, True),
        "PTEDUCAT": rows.with_gaps(rows["education"], 0.002),
        "PTETHCAT": np.where(rows.trait() > np.where(recent, 1.1, 1.7), 1, 2),
        "PTRACCAT": race,
    }
    form = rows.form(cells)
    yield "PTDEMOG", form.drop("EXAMDATE", strict=False)


def genotypes(batch: Batch) -> Tables:
    """Few screen failures are genotyped, and ADNI4's results lag by a year or so."""
    rows = batch.records(
        "APOERES",
        MONTH == SCREENING,
        share=pl.when(FAILED).then(0.17).otherwise(0.98),
        on=pl.col("day") + 400 * (PHASE == ADNI4),
        lag=(20, 90),
    )
    visit = {"VISCODE": only(rows["phase"] == ADNI1, pl.col("VISCODE"))}
    if batch.as_of >= layouts.APOE_GENOTYPE:
        genotype = {"GENOTYPE": pl.format("{}/{}", "allele1", "allele2")}
        table = rows.table("PHASE PTID RID", visit, genotype, "ID SITEID USERDATE USERDATE2")
    else:
        alleles = {"APGEN1": rows["allele1"], "APGEN2": rows["allele2"]}
        phase = {"Phase": pl.col("PHASE")}
        table = rows.table(phase, "ID RID SITEID", visit, "USERDATE USERDATE2", alleles)
    yield "APOERES", table


def adverse_events(batch: Batch) -> Tables:
    """Most deaths, among ordinary adverse events: RECADV up to ADNI2, then ADVERSE."""
    for name, phases in (("RECADV", PHASE <= ADNI2), ("ADVERSE", PHASE >= ADNI3)):
        rows = batch.records(
            name,
            phases & pl.col("done") & (MONTH > 0),
            share=pl.when(DIED).then(0.85).otherwise(0.1),
            on=pl.when(DIED).then("died_on").otherwise("day"),
        )
        died = rows.frame.select(DIED).to_series().to_numpy()
        when = pl.col("date")
        if name == "RECADV" or batch.as_of < layouts.LAYOUTS_OF_2026:
            when = when.dt.year()
        cells: Cells = {"VISDATE": pl.col("date"), "AEHDEATH": died}
        if name == "ADVERSE":
            cells = {"AEOUTCOME": np.where(died, 5, 1), "SAEDEATH": died}
        cells["AEHDTHDT"] = only(died, when)
        yield name, rows.table("PHASE PTID RID VISCODE VISCODE2", cells, "ID SITEID USERDATE")


def dispositions(batch: Batch) -> Tables:
    """Why people left: TREATDIS up to ADNI2, then STUDYSUM."""
    ended = pl.when(FAILED).then("day").otherwise(pl.min_horizontal("died_on", "left_on"))
    for name, phases in (
        ("TREATDIS", (PHASE <= ADNI2) & ~FAILED),
        ("STUDYSUM", (PHASE >= ADNI3) & (PHASE < TEAM)),
    ):
        rows = batch.records(name, phases & pl.col("last"), share=0.9, on=ended, within=45)
        died = rows.frame.select(DIED).to_series().to_numpy()
        if name == "TREATDIS":
            # Death is reason 2 in ADNI1 and reason 1 afterwards.
            cells = {
                "EXAMDATE": only(rows.chance(0.9), pl.col("date")),
                "EXAMDATEYR_DRVD": pl.col("date").dt.year(),
                "WDRAWTYPE": 1,
                "WDREASON": np.where(died == (rows["phase"] == ADNI1), 2, 1),
            }
        else:
            cells = {
                "VISCODE": only(rows["phase"] == ADNI4, "4_disp", pl.col("VISCODE")),
                "SDSTATUS": np.where(rows["failed"], 1, 2),
                "SDDATE": pl.col("date"),
                "SDPRIMARY": only(~rows["failed"], np.where(died, 1, 13)),
            }
        yield name, rows.table("PHASE PTID RID VISCODE VISCODE2", cells, "ID SITEID USERDATE")
