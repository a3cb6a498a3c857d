"""CSF and plasma assays."""

import numpy as np
import polars as pl

from prodromal.pipelines.simulate import layouts
from prodromal.pipelines.simulate.imaging import EVERY_OTHER_YEAR
from prodromal.pipelines.simulate.protocol import ADNI2, ADNI3, ADNI4, BASELINE
from prodromal.pipelines.simulate.records import (
    FROM_BASELINE,
    MONTH,
    PHASE,
    Batch,
    Cells,
    Tables,
    only,
)

# Column: its name in COMMENT, and the assay's limits in pg/mL.
ELECSYS = {"ABETA42": ("Abeta42", 200, 1700), "TAU": ("Tau", 80, 1300), "PTAU": ("PTau", 8, 120)}


def csf(batch: Batch) -> Tables:
    """Values beyond the assay's limits: `>1700` in old files, a flag in COMMENT in new ones."""
    share = pl.when(MONTH == BASELINE).then(0.7).otherwise(0.4)
    where = EVERY_OTHER_YEAR & (PHASE <= ADNI3)
    rows = batch.records("CSF", where, share=share, within=14, lag=(90, 365))
    production = np.exp(rows.trait(0.22) + rows.noise(0.06))
    plaques = np.interp(rows["amyloid"], (-10, 15, 45, 150), (1600, 1250, 760, 540))
    ptau = 21 * production * 2 ** (0.3 * (rows["ptau217"] + 2.8) + rows.trait(0.25))
    values = {
        "ABETA42": (plaques * production * np.exp(rows.trait(0.15))).round(1).clip(0, 4700),
        "TAU": ((45 + 8.8 * ptau) * np.exp(rows.noise(0.06))).round(1),
        "PTAU": ptau.round(2),
    }
    abeta40 = (17500 * production).round().astype(int)
    beyond = {
        name: only(values[name] < low, f"<{low}", only(values[name] > high, f">{high}"))
        for name, (_, low, high) in ELECSYS.items()
    }
    high_abeta = values["ABETA42"] > ELECSYS["ABETA42"][2]
    cells: Cells = {"EXAMDATE": pl.col("date")}
    if batch.as_of < layouts.DATED_NAMES:
        for name, value in values.items():
            cells[name.removesuffix("42")] = pl.coalesce(beyond[name], pl.Series(value).cast(str))
        recalculated = pl.Series(values["ABETA42"].astype(int))
        note = pl.format("Recalculated ABETA result = {} pg/mL", pl.lit(recalculated))
        table = rows.table("RID PHASE VISCODE VISCODE2", cells, {"COMMENT": only(high_abeta, note)})
        yield "UPENNBIOMK9_04_19_17", table.filter(pl.col("PHASE") != "ADNI3")
        return

    later = rows["phase"] > ADNI2
    cells |= {"BATCH": only(later, "UPENNBIOMK12", "UPENNBIOMK9"), "ABETA40": only(later, abeta40)}
    for name, value in values.items():
        cells[name] = pl.when(beyond[name].is_null()).then(pl.Series(value))
    cells["ABETA42"] = only(high_abeta, values["ABETA42"], cells["ABETA42"])
    flags = [token + beyond[name] for name, (token, _, _) in ELECSYS.items()]
    cells["COMMENT"] = pl.concat_str(flags, separator=", ", ignore_nulls=True)
    yield "UPENNBIOMK_ROCHE_ELECSYS", rows.table("PHASE PTID RID VISCODE2", cells)


def plasma(batch: Batch) -> Tables:
    """Every ADNI4 draw, and stored samples from earlier baselines."""
    if batch.as_of < layouts.PLASMA_RELEASED:
        return
    where = FROM_BASELINE & ((PHASE == ADNI4) | (MONTH == BASELINE))
    share = pl.when(PHASE == ADNI4).then(0.9).otherwise(0.65)
    rows = batch.records("plasma", where, share=share, lag=(60, 240))
    ptau = (2 ** (rows["ptau217"] + rows.noise(0.08))).round(3).clip(0.02, 9)
    ab40 = (300 * np.exp(rows.trait(0.15) + rows.noise(0.07))).round(2)
    ratio = np.interp(rows["amyloid"], (0, 60), (0.094, 0.08)) * np.exp(rows.noise(0.09))
    ab42 = (ab40 * ratio).round(2)
    aging = 0.03 * (rows["age"] - 72) + 0.15 * rows["severity"]
    nfl = 17 * np.exp(aging + rows.trait(0.35) + rows.noise(0.12))
    gfap = 140 * np.exp(aging + rows["amyloid"] / 250 + rows.trait(0.35) + rows.noise(0.12))
    # -4 is not measured, and -5 too little sample.
    quanterix, lacking = rows.chance(0.9), rows.pick({-4: 0.8, -5: 0.2})
    cells = {
        "EXAMDATE": pl.col("date"),
        "pT217_F": ptau,
        "AB42_F": ab42,
        "AB40_F": ab40,
        "AB42_AB40_F": (ab42 / ab40).round(4),
        "pT217_AB42_F": (ptau / ab42).round(5),
        "NfL_Q": only(quanterix, nfl.round(1), lacking),
        "GFAP_Q": only(quanterix, gfap.round(1), lacking),
    }
    if batch.as_of >= layouts.LAYOUTS_OF_2026:
        fresh = rows["phase"] == ADNI4
        cells["NfL_F"] = only(fresh, (1.4 * nfl).round(1), -4)
        cells["GFAP_F"] = only(fresh, (0.4 * gfap).round(1), -4)
    table = rows.table("PHASE PTID RID VISCODE VISCODE2", cells)
    yield "UPENN_PLASMA_FUJIREBIO_QUANTERIX", table
