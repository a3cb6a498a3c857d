"""Cognitive tests: MMSE, ADAS-Cog, MoCA, the neuropsychological battery and its composites."""

import numpy as np
import polars as pl
from scipy.special import expit

from prodromal.pipelines.simulate import layouts
from prodromal.pipelines.simulate.course import Array
from prodromal.pipelines.simulate.effects import ADAS_ITEMS
from prodromal.pipelines.simulate.protocol import ADNI1, ADNI2, ADNI3, BASELINE, SCREENING
from prodromal.pipelines.simulate.records import (
    ATTENDED,
    FROM_BASELINE,
    FROM_SCREENING,
    NOT_TEAM,
    PHASE,
    Batch,
    Cells,
    Records,
    Tables,
    only,
)

# ADASSCORES swaps items 10 and 12 of the later forms, and calls cancellation 14.
ADNI1_ITEM_NUMBERS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 11, 10, 14)
MOCA_ONE_POINT = (
    "TRAILS CUBE CLOCKCON CLOCKNO CLOCKHAN LION RHINO CAMEL DIGFOR DIGBACK REPEAT1 REPEAT2 "
    "ABSTRAN ABSMEAS DATE MONTH YEAR DAY PLACE CITY"
)


def _ability(rows: Records) -> Array:
    """How many stages better than their severity someone tests, on this day."""
    ability: Array = 0.04 * (rows["education"] - 16) + rows.trait(0.25) + rows.noise(0.12)
    return ability


def mmse(batch: Batch) -> Tables:
    """The screening score is exactly the one that enters the hazard."""
    share = pl.when("failed").then(0.98).otherwise(0.997)
    rows = batch.records("MMSE", FROM_SCREENING & NOT_TEAM, share=share)
    sd = rows.level((0.8, 1.2, 1.7, 2, 2)) * (rows["month"] != SCREENING)
    score = rows.mistyped(rows.with_gaps(rows.score(rows["mmse"], sd, 30), 0.002), 39)
    yield "MMSE", rows.form({"DONE": only(rows["phase"] >= ADNI3, 1), "MMSCORE": score})


def adas(batch: Batch) -> Tables:
    """Three files, then one with totals only, then one with items again."""
    rows = batch.records("ADAS", FROM_BASELINE)
    ability = _ability(rows)
    scores = {}
    for name, item in ADAS_ITEMS.items():
        rise = rows.level(item.means, ability) - item.means[0]
        expected = item.means[0] + batch.effects[f"adas.{name}"] * rise + rows.trait(item.noise / 2)
        if name == "word_recall":
            trials = [rows.score(expected, 1.5 * item.noise, item.maximum) for _ in range(3)]
            scores[name] = np.mean(trials, axis=0).round(2)
        else:
            scores[name] = rows.score(expected, item.noise, item.maximum)
    total13 = np.sum(list(scores.values()), axis=0)
    total11 = (total13 - scores["delayed_recall"] - scores["cancellation"]).round(2)
    complete = rows.chance(0.99)
    lacking = only(rows["phase"] == ADNI1, -1)
    items = [*list(scores.values())[:-1], only(complete, scores["cancellation"], lacking)]
    totals = {"TOTSCORE": total11, "TOTAL13": only(complete, total13.round(2), lacking)}
    cells = {f"Q{number}SCORE": item for number, item in enumerate(items, 1)} | totals

    if batch.as_of >= layouts.ADAS_ITEMS_RETURN:
        yield "ADAS", rows.form(cells).rename({"update_stamp": "UPDATE_STAMP"})
    elif batch.as_of >= layouts.ADAS_TOTALS_ONLY:
        yield "ADAS", rows.form(totals)
    else:
        in_adni1 = pl.col("^(PHASE|Phase)$") == "ADNI1"
        yield "ADAS_ADNIGO23", rows.form(cells).filter(~in_adni1)
        numbered = sorted(zip(ADNI1_ITEM_NUMBERS, items, strict=True), key=lambda pair: pair[0])
        cells = {f"Q{number}": item for number, item in numbered}
        cells |= {"TOTAL11": total11, "TOTALMOD": totals["TOTAL13"]}
        yield "ADASSCORES", rows.form(cells, dated_by="EXAMDATE").filter(in_adni1)
        responses = {f"COT{n}SCOR": 10 - trial for n, trial in enumerate(trials, 1)}
        yield "ADAS_ADNI1", rows.form(responses, dated_by="EXAMDATE").filter(in_adni1)


def moca(batch: Batch) -> Tables:
    """From ADNIGO on. The total, without the point for education, is shipped from ADNI3."""
    rows = batch.records("MOCA", FROM_BASELINE & (PHASE > ADNI1))
    ability = _ability(rows)
    right = expit(rows.level((3, 2.2, 1, -0.2, -2.5), ability))
    recalled = expit(rows.level((0.6, -0.4, -2.5, -4, -5), ability))
    cells: Cells = {item: rows.chance(right) for item in MOCA_ONE_POINT.split()}
    total = sum(cells.values())
    cells["LETTERS"] = rows.score(4 * (1 - right), 0.8, 20)
    cells["FFLUENCY"] = rows.score(15 * right, 4, 40)
    serial = {f"SERIAL{n}": rows.chance(right) for n in range(1, 6)}
    cued = {f"DELW{n}": 2 * rows.chance(0.5) for n in range(1, 6)}
    words = {name: np.where(rows.chance(recalled), 1, code) for name, code in cued.items()}
    total += (cells["LETTERS"] <= 1).astype(int) + (cells["FFLUENCY"] >= 11)
    total += np.take((0, 1, 2, 2, 3, 3), sum(serial.values()))
    total += sum(word == 1 for word in words.values())
    yield "MOCA", rows.form(cells | serial | words | {"MOCA": only(rows["phase"] >= ADNI3, total)})


def battery(batch: Batch) -> Tables:
    """Logical memory is tested at screening, and the rest at baseline."""
    share = pl.when("failed").then(0.7).otherwise(0.99)
    rows = batch.records("NEUROBAT", ATTENDED & NOT_TEAM, share=share)
    memory, speed, phase = _ability(rows), _ability(rows), rows["phase"]
    story = rows.level((14, 8.5, 2, 0.5, 0), memory)
    learnt = rows.level((12, 10, 5.8, 4, 1), memory) + rows.trait(1.2)
    seconds = rows.level((72, 92, 160, 260, 300), speed) * np.exp(rows.trait(0.25))
    naming = rows.level((28.5, 27.3, 24, 19, 8), speed)
    stories = {
        "LIMMTOTAL": rows.score(2.5 + 0.9 * story, 2.3, 25),
        "LDELTOTAL": rows.score(story, 2.3, 25),
    }
    rest = {
        f"AVTOT{trial}": rows.score(learnt * part + 2.5 * (1 - part), 1.3, 15)
        for trial, part in enumerate((0.3, 0.6, 0.8, 0.92, 1), 1)
    } | {
        "CATANIMSC": rows.score(rows.level((22, 19, 14, 9, 2), speed), 3.5, 60),
        "TRAASCOR": rows.score(10 + 0.3 * seconds, 7, 150, 12),
        "TRABSCOR": rows.score(seconds, 0.2 * seconds, 300, 25),
        "DIGITSCOR": only(phase == ADNI1, rows.score(55 - 0.14 * seconds, 6, 93), -4),
        "BNTTOTAL": only(phase <= ADNI2, rows.score(naming, 2, 30)),
        "MINTTOTAL": only(phase >= ADNI3, rows.score(naming + 2, 2, 32)),
        "AVDEL30MIN": rows.score(1.25 * learnt - 6.3, 2, 15),
        "AVDELTOT": rows.score(3.5 + 0.85 * learnt, 1.8, 15),
    }
    not_given = only(phase <= ADNI2, -4)
    cells = {
        name: only(rows["month"] != skipped_at, values, not_given)
        for tests, skipped_at in ((stories, BASELINE), (rest, SCREENING))
        for name, values in tests.items()
    }
    yield "NEUROBAT", rows.form(cells)


def composites(batch: Batch) -> Tables:
    """The harmonised z-scores, which are released a year or two after the visit."""
    rows = batch.records("ADSP_PHC_COGN", FROM_BASELINE, share=0.97, lag=(365, 730))
    cells: Cells = {"EXAMDATE": pl.col("date"), "PHC_Age_Cognition": rows["age"].round(2)}
    for domain, slope in {"MEM": 1.0, "EXF": 0.7, "LAN": 0.65, "VSP": 0.35}.items():
        level = rows.level((1.1, 0.45, -0.6, -1.4, -2.6), _ability(rows))
        error = (0.22 / slope * np.exp(rows.noise(0.2))).round(3)
        cells[f"PHC_{domain}"] = (slope * level + rows.trait(0.25) + rows.noise(0.2)).round(3)
        cells[f"PHC_{domain}_SE"] = error
        cells[f"PHC_{domain}_PreciseFilter"] = error <= 0.6
    if batch.as_of >= layouts.DATED_NAMES:
        yield "ADSP_PHC_COGN", rows.table("PHASE RID PTID VISCODE VISCODE2", cells)
