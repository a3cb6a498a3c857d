"""MRI and PET. Regions without a model of their own are filler, which keeps the files wide."""

import zlib

import numpy as np
import polars as pl

from prodromal.pipelines.simulate import layouts
from prodromal.pipelines.simulate.course import Array
from prodromal.pipelines.simulate.protocol import (
    ADNI1,
    ADNI2,
    ADNI3,
    ADNI4,
    ADNIGO,
    BASELINE,
    LONGEST_DELAY,
    SCREENING,
)
from prodromal.pipelines.simulate.records import (
    FROM_BASELINE,
    MONTH,
    NOT_TEAM,
    PHASE,
    Batch,
    Cells,
    Records,
    Tables,
    only,
)
from prodromal.pipelines.simulate.regions import MRI_CORTEX, MRI_SUBCORTEX, PET_REGIONS

PROCESSING_DAYS = (30, 180)
EVERY_OTHER_YEAR = FROM_BASELINE & (pl.col("year") % 2 == 0) & (MONTH % 12 == 0)
# Centiloids = slope × SUVR - offset, and the SUVR from which a scan is positive.
FLORBETAPIR, FLORBETABEN = (188.22, 189.16, 1.11), (157.15, 151.87, 1.08)


def _typical(column: str, low: float, high: float) -> float:
    """A filler column's mean, the same in every batch and under every seed."""
    return low + (high - low) * zlib.crc32(column.encode()) / 2**32


def _around(rows: Records, mean: float | Array, spread: float, decimals: int) -> Array:
    values = (mean * np.exp(rows.noise(spread))).round(decimals)
    return values if decimals else values.astype(np.int32)


def mri(batch: Batch) -> Tables:
    """FreeSurfer 7. Most scans are unrated, and some sessions were processed twice."""
    first_scan = (MONTH < BASELINE) & ((MONTH == SCREENING) != PHASE.is_in([ADNIGO, ADNI2]))
    where = pl.col("done") & ~pl.col("failed") & NOT_TEAM & (first_scan | (MONTH > BASELINE))
    share = pl.when(first_scan).then(0.65).otherwise(0.85)
    rows = batch.records("MRI", where, share=share, within=9, lag=PROCESSING_DAYS, repeats=0.1)
    rated = rows.chance(0.3)
    rating = rows.pick({"Pass": 0.72, "Partial": 0.22, "Fail": 0.04, "Hippocampus Only": 0.02})
    failed = rated & rows.chance(0.03)
    cells: Cells = {
        "IMAGEUID": pl.col("ID"),
        "FIELD_STRENGTH": only(rows["phase"] == ADNI1, "1.5T", "3T"),
        "EXAMDATE": pl.col("date"),
        "RUNDATE": pl.col("USERDATE"),
        "STATUS": only(rated, "complete", "partial"),
        "FSVER": "7.4.1",
        "OVERALLQC": only(rated, rating),
        "TEMPQC": only(rated, "Pass"),
        "VENTQC": only(rated, "Pass"),
        "HIPPOQC": only(rated, only(failed, "Fail", "Pass")),
    }
    if batch.as_of < layouts.IMAGING_IDENTIFIERS:
        del cells["FIELD_STRENGTH"]

    head = rows["icv"] / 1.5e6
    cortex = rows.level((1, 0.98, 0.92, 0.85, 0.74)) * np.exp(rows.trait(0.04))
    for number in MRI_CORTEX:
        area, thickness = _typical(f"{number}SA", 400, 5000), _typical(f"{number}TA", 2, 3)
        cells[f"ST{number}CV"] = _around(rows, area * thickness * head * cortex, 0.05, 0)
        cells[f"ST{number}SA"] = _around(rows, area * head, 0.05, 0)
        cells[f"ST{number}TA"] = _around(rows, thickness * cortex, 0.03, 3)
        cells[f"ST{number}TS"] = _around(rows, 0.6, 0.1, 3)
    for number in MRI_SUBCORTEX:
        cells[f"ST{number}SV"] = _around(rows, _typical(f"{number}SV", 300, 8000) * head, 0.05, 0)

    hippocampus = rows["hippocampus"] / 2 * np.where(failed, 0.7, 1)
    ventricles = head * cortex**-4 * np.exp(0.03 * (rows["age"] - 72) + rows.trait(0.35))
    for columns, volume in (
        (("ST29SV", "ST88SV"), hippocampus),
        (("ST24CV", "ST83CV"), 1950 * cortex**2 * np.exp(rows.trait(0.13))),
        (("ST26CV", "ST85CV"), 9200 * cortex * head),
        (("ST40CV", "ST99CV"), 10500 * cortex * head),
        (("ST37SV", "ST96SV"), 15500 * ventricles),
        (("ST30SV", "ST89SV"), 650 * ventricles),
        (("ST10CV",), rows["icv"]),
    ):
        cells |= {column: _around(rows, volume, 0.015, 0) for column in columns}
    yield "UCSFFSX7", rows.table("PHASE PTID RID VISCODE VISCODE2", cells)


def amyloid_pet(batch: Batch) -> Tables:
    """Centiloids are whole numbers, so -1 and -4 occur as real results."""
    rows = batch.records(
        "amyloid",
        EVERY_OTHER_YEAR & (PHASE > ADNI1),
        share=0.92,
        within=30,
        lag=PROCESSING_DAYS,
        repeats=0.004,
    )
    centiloids = rows.score(rows["amyloid"], 3, 340, -39)
    florbetaben = (rows["entry_phase"] >= ADNI3) & (rows.trait() > 0)
    slope, offset, cutoff = np.where(florbetaben[:, None], FLORBETABEN, FLORBETAPIR).T
    suvr = ((centiloids + offset) / slope).round(3)
    summary = {
        "TRACER": only(florbetaben, "FBB", "FBP"),
        "AMYLOID_STATUS": suvr >= cutoff,
        "AMYLOID_STATUS_COMPOSITE_REF": suvr + rows.noise(0.03) >= cutoff,
        "CENTILOIDS": centiloids,
        "SUMMARY_SUVR": suvr,
        "WHOLECEREBELLUM_SUVR": 1.0,
    }
    yield "UCBERKELEY_AMY_6MM", _pet_table(rows, summary, suvr)


def tau_pet(batch: Batch) -> Tables:
    """Three tracers, each on its own scale."""
    where = EVERY_OTHER_YEAR & (PHASE >= ADNI3)
    rows = batch.records("tau", where, share=0.85, within=LONGEST_DELAY, lag=PROCESSING_DAYS)
    lot = rows.trait() * (rows["entry_phase"] == ADNI4)
    tracer = np.select([lot > 0.5, lot < -0.8], [1, 2])
    burden = rows["amyloid"].clip(0) / 100 * rows.level((0.08, 0.2, 0.5, 0.7, 0.9))
    burden *= np.exp(rows.trait(0.35)) * np.take((1, 1.6, 1.2), tracer)
    suvr = (np.take((1.17, 1.05, 1.1), tracer) + burden + rows.trait(0.06)).clip(0.85, 3.5)
    summary = {
        "TRACER": np.take(("FTP", "MK6240", "PI2620"), tracer),
        "META_TEMPORAL_SUVR": _around(rows, suvr, 0.02, 3),
        "CTX_ENTORHINAL_SUVR": _around(rows, 0.97 * suvr, 0.04, 3),
        "INFERIORCEREBELLUM_SUVR": 1.0,
    }
    yield "UCBERKELEY_TAU_6MM", _pet_table(rows, summary, suvr)


def _pet_table(rows: Records, summary: Cells, suvr: Array) -> pl.DataFrame:
    cells = {
        "SCANDATE": pl.col("date"),
        "SITEID": pl.col("SITEID"),
        "PROCESSDATE": pl.col("USERDATE"),
        "IMAGE_RESOLUTION": "6mm",
        "qc_flag": rows.pick({2: 0.93, 1: 0.045, 0: 0.01, -1: 0.01, -2: 0.005}),
        **summary,
    }
    for region in PET_REGIONS:
        uptake = _typical(region, 0.8, 1.15) * (suvr if region.startswith("CTX") else 1)
        cells.setdefault(f"{region}_SUVR", _around(rows, uptake, 0.04, 3))
        cells[f"{region}_VOLUME"] = _around(rows, _typical(region, 500, 15000), 0.1, 0)
    identifiers = "PTID RID VISCODE VISCODE2"
    if rows.as_of < layouts.IMAGING_IDENTIFIERS:
        identifiers = "RID VISCODE SITEID PTID"
    return rows.table({"LONIUID": pl.format("I{}", "ID")}, identifiers, cells)


def fdg_pet(batch: Batch) -> Tables:
    """Two rows a scan: the measure is the meta-region's mean over the reference region's."""
    where = FROM_BASELINE & (PHASE <= ADNI3) & (EVERY_OTHER_YEAR | (PHASE == ADNI1))
    rows = batch.records("FDG", where, share=0.45, within=20, lag=PROCESSING_DAYS)
    reference = _around(rows, 1.1, 0.06, 4)
    ratio = rows.level((1.3, 1.26, 1.12, 1, 0.85)) + rows.trait(0.09)
    means = {"MetaROI": _around(rows, reference * ratio, 0.025, 4), "Top50PonsVermis": reference}
    parts = [
        rows.table(
            "RID VISCODE VISCODE2", {"EXAMDATE": pl.col("date"), "ROINAME": name, "MEAN": mean}
        )
        for name, mean in means.items()
    ]
    yield "UCBERKELEYFDG_8mm", pl.concat(parts).sort("RID", "EXAMDATE", "ROINAME")
