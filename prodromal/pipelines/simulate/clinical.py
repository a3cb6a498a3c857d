"""The clinician's and the study partner's view: diagnosis, CDR, FAQ and Everyday Cognition."""

import numpy as np
import polars as pl

from prodromal.pipelines.simulate import layouts
from prodromal.pipelines.simulate.course import DEMENTIA, MCI, Array
from prodromal.pipelines.simulate.protocol import ADNI1, ADNI2, ADNI3, ADNI4, ADNIGO, BASELINE, TEAM
from prodromal.pipelines.simulate.records import (
    ATTENDED,
    FROM_BASELINE,
    FROM_SCREENING,
    MONTH,
    PHASE,
    Batch,
    Cells,
    Records,
    Tables,
    only,
)

# DXCHANGE by the previous diagnosis (rows) and the present one (columns).
DXCHANGE = np.array([[1, 4, 6], [7, 2, 5], [9, 8, 3]])
# Each box's share of the sum.
CDR_BOXES = {
    "CDMEMORY": 0.22,
    "CDORIENT": 0.17,
    "CDJUDGE": 0.19,
    "CDCOMMUN": 0.15,
    "CDHOME": 0.17,
    "CDCARE": 0.1,
}
FAQ_ITEMS = "FINAN FORM SHOP GAME BEVG MEAL EVENT TV REM TRAVL"
# Item prefix: the summary column's suffix, the number of items, and the weight of a complaint.
ECOG_DOMAINS = {
    "MEMORY": ("Mem", 8, 1.4),
    "LANG": ("Lang", 9, 1.0),
    "VISSPAT": ("Visspat", 7, 0.6),
    "PLAN": ("Plan", 5, 0.72),
    "ORGAN": ("Organ", 6, 0.9),
    "DIVATT": ("Divatt", 4, 1.4),
}
DONT_KNOW = 9


def diagnoses(batch: Batch) -> Tables:
    """Near a threshold a follow-up diagnosis can go either way, which gives reversions."""
    share = pl.when("failed").then(0.45).otherwise(0.995)
    rows = batch.records("DXSUM", ATTENDED, share=share, within=6)
    judged = rows["severity"] + rows.noise(0.08) * (rows["month"] > BASELINE)
    stage, phase = judged.clip(0, DEMENTIA).astype(int), rows["phase"]
    cause = np.where(rows.trait() > np.where(rows["amyloid"] > 25, 2, 0.7), 2, 1)
    causes = {"DXMDUE": only(stage == MCI, cause), "DXDDUE": only(stage == DEMENTIA, cause)}
    code = np.where(rows.chance(0.6) & (phase == TEAM), 10, stage + 1)
    if batch.as_of >= layouts.ONE_DIAGNOSIS_COLUMN:
        yield "DXSUM", rows.form({"DIAGNOSIS": code} | causes, dated_by="EXAMDATE")
        return

    stages = rows.frame.select("rid", "day", stage=pl.Series(stage))
    previous = pl.col("stage").shift().over("rid", order_by="day").fill_null(pl.col("stage"))
    change = DXCHANGE[stages.select(previous).to_series().to_numpy(), stage]
    cells = {
        "DXCHANGE": only(np.isin(phase, (ADNIGO, ADNI2)), change),
        "DXCURREN": only(phase == ADNI1, code),
        **causes,
        "DIAGNOSIS": only(phase >= ADNI3, code),
    }
    name = "DXSUM_PDXCONV" if batch.as_of >= layouts.DATED_NAMES else "DXSUM_PDXCONV_ADNIALL"
    yield name, rows.form(cells, dated_by="EXAMDATE")


def cdr(batch: Batch) -> Tables:
    """Six boxes. The global score is a simplified form of the Washington University rules."""
    rows = batch.records("CDR", FROM_SCREENING, share=pl.when("failed").then(0.6).otherwise(0.99))
    total = np.interp(rows["severity"], (0.5, 1, 1.5, 2, 3, 5), (0, 0.7, 2, 3.9, 8, 17))
    total *= np.exp(rows.trait(0.15) + rows.noise(0.15))
    boxes = {}
    for name, share in CDR_BOXES.items():
        rating = share * total * np.exp(rows.noise(0.25)) + rows.noise(0.1)
        half = (rating > 0.25) & (rating < 0.75) & (name != "CDCARE")
        boxes[name] = np.where(half, 0.5, np.abs(rating.round().clip(0, 3)))
    impaired = rows["severity"] >= MCI
    memory = boxes["CDMEMORY"] = np.maximum(boxes["CDMEMORY"], 0.5) * (
        impaired | (rows["severity"] > 0.5) & (boxes["CDMEMORY"] > 0)
    )
    others = np.sort(list(boxes.values())[1:], axis=0)
    overall = np.select(
        [memory == 0, memory == 0.5],
        [0.5 * (others[3] > 0), others[2].clip(0.5, 1)],
        np.maximum(others[2], 0.5),
    )
    shipped = only(rows["phase"] >= ADNI3, sum(boxes.values()))
    cells = {"CDSOURCE": 1, **boxes, "CDGLOBAL": rows.with_gaps(overall), "CDRSB": shipped}
    cells["CDHOME"] = rows.mistyped(rows.with_gaps(boxes["CDHOME"]), 5)
    yield "CDR", rows.form(cells)


def faq(batch: Batch) -> Tables:
    """Items hold answer codes: 0 to 3 points are codes 0, 3, 4, 5, or 1, 2 if never done."""
    rows = batch.records("FAQ", FROM_BASELINE)
    expected = rows.level((-0.4, 0, 1.05, 2.2, 3.2), rows.trait(0.2))
    points = {f"FAQ{item}": rows.score(expected, 0.45, 3) for item in FAQ_ITEMS.split()}
    codes = {
        name: np.where(rows.chance(0.06), np.take((1, 2, 4, 5), p), np.take((0, 3, 4, 5), p))
        for name, p in points.items()
    }
    yield "FAQ", rows.form(codes | {"FAQTOTAL": rows.with_gaps(sum(points.values()))})


def ecog(batch: Batch) -> Tables:
    """39 items from ADNIGO to ADNI3, with totals for ADNI3 only; 12 items in ADNI4."""
    long_form = FROM_BASELINE & PHASE.is_between(ADNIGO, ADNI3)
    # Without a full dyad at baseline it is the partner's report that is lacking, until month 12.
    partner = pl.col("ecog_available") | (MONTH >= 12)
    for who, summary, marker, where in (
        ("PT", "EcogPt", "ecog_self", long_form),
        ("SP", "EcogSP", "ecog_informant", long_form & partner),
    ):
        share = pl.when(MONTH == BASELINE).then(1).otherwise(0.97)
        rows = batch.records(f"ECOG{who}", where, share=share)
        yield f"ECOG{who}", rows.form(_long_ecog(rows, marker, summary))

        rows = batch.records(f"ECOG12{who}", FROM_BASELINE & (PHASE == ADNI4), share=0.95)
        weights = [weight for _, _, weight in ECOG_DOMAINS.values() for _ in range(2)]
        answers = _answers(rows, marker, weights)
        cells = {f"ECOG{who}{number}": item for number, item in enumerate(answers, 1)}
        yield f"ECOG12{who}", rows.form(cells, dated_by="COLDATE")


def _answers(rows: Records, marker: str, weights: list[float]) -> Array:
    """Items (first axis) whose mean is the marker, but for rounding and day-to-day change."""
    complaint = (rows[marker] - 1) * np.exp(rows.noise(0.2) * (rows["month"] > BASELINE))
    spread = 1 + np.outer(np.subtract(weights, 1), (1 - complaint / 3).clip(0, 1))
    answers = np.floor(1 + spread * complaint + rows.rng.random(spread.shape)).clip(1, 4)
    # A few follow-up forms have too many unknowns to be scored.
    unscorable = rows.chance(0.004) & (rows["month"] > BASELINE)
    unsure = rows.rng.random(spread.shape) < np.where(unscorable, 0.6, 0.015)
    return np.where(unsure, DONT_KNOW, answers).astype(np.int8)


def _long_ecog(rows: Records, marker: str, summary: str) -> Cells:
    items = [(domain, n + 1) for domain, (_, size, _) in ECOG_DOMAINS.items() for n in range(size)]
    answers = _answers(rows, marker, [ECOG_DOMAINS[domain][2] for domain, _ in items])
    cells: Cells = {}
    for (domain, number), answer in zip(items, answers, strict=True):
        cells[f"{domain}{number}"] = answer
        if (domain, number) == ("VISSPAT", 7):
            cells["VISSPAT8"] = None
    if rows.as_of < layouts.DATED_NAMES:
        # Old files hold the last three visuospatial items one column on, after a duplicate field.
        cells |= {f"VISSPAT{number + 1}": cells[f"VISSPAT{number}"] for number in (4, 5, 6, 7)}

    groups = {
        suffix: answers[[domain == prefix for domain, _ in items]]
        for prefix, (suffix, _, _) in ECOG_DOMAINS.items()
    }
    for suffix, group in (groups | {"Total": answers}).items():
        answered = (group != DONT_KNOW).sum(axis=0)
        mean = (group * (group != DONT_KNOW)).sum(axis=0) / np.maximum(answered, 1)
        shipped = (rows["phase"] == ADNI3) & (answered > len(group) / 2)
        cells[summary + suffix] = only(shipped, mean.round(5))
    return cells
