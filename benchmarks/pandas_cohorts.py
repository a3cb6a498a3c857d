"""The pandas script that an analyst would write to get `cu_cohort` and `mci_anchors`.

It is the peer in `benchmarks.ingest`, and an independent check on the SQL. It reads a download in
the current layout, takes only the columns it needs, and has no loop over rows or people. With
`every_column` it reads each file whole, as many analysts do.

    python -m benchmarks.pandas_cohorts DOWNLOAD_FOLDER
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

TABLES = (
    *("REGISTRY", "PTDEMOG", "DXSUM", "CDR", "MMSE", "APOERES", "ECOGPT", "ECOGSP"),
    *("UCBERKELEY_AMY_6MM", "UCSFFSX7"),
)
VISIT = ["RID", "PHASE", "VISCODE"]
BOXES = ["CDMEMORY", "CDORIENT", "CDJUDGE", "CDCOMMUN", "CDHOME", "CDCARE"]
ECOG_SIZES = {"MEMORY": 8, "LANG": 9, "VISSPAT": 7, "PLAN": 5, "ORGAN": 6, "DIVATT": 4}
ECOG_ITEMS = [f"{domain}{n + 1}" for domain, size in ECOG_SIZES.items() for n in range(size)]
CN, MCI, DEMENTIA = 1, 2, 3
DAY = pd.Timedelta(days=1)

Reader = Callable[..., pd.DataFrame]


def find(folder: Path, table: str) -> Path:
    (path,) = folder.glob(f"*{table}_*.csv")
    return path


def read_table(
    folder: Path, every_column: bool, table: str, columns: list[str], date: str | None = None
) -> pd.DataFrame:
    path, wanted = find(folder, table), list({"RID", "PTID", *columns, *([date] if date else [])})
    if every_column:
        frame = pd.read_csv(path, low_memory=False).filter(wanted)
    else:
        text = dict.fromkeys(["VISCODE", "VISCODE2", "OVERALLQC", "HIPPOQC"], str)
        frame = pd.read_csv(path, usecols=wanted, dtype=text)
    if date:
        frame["date"] = pd.to_datetime(frame.pop(date), format="%Y-%m-%d", errors="coerce")
    withdrawn = frame["PTID"].str.startswith("381_S_10") & frame["RID"].between(10_000, 10_999)
    return frame[~withdrawn].drop(columns="PTID")


def read_form(
    read: Reader, table: str, columns: list[str], registry: pd.DataFrame, date: str = "VISDATE"
) -> pd.DataFrame:
    """A form's rows, with the registry's date where they have none of their own."""
    frame = read(table, [*VISIT, "VISCODE2", "ID", "update_stamp", *columns], date)
    for key in (VISIT, ["RID", "VISCODE2"]):
        undated = frame.loc[frame["date"].isna(), key].dropna()
        dates = registry.loc[registry["RID"].isin(undated["RID"]), [*key, "date"]].dropna()
        dates = dates.drop_duplicates().drop_duplicates(key, keep=False)
        frame.loc[undated.index, "date"] = undated.merge(dates, how="left")["date"].to_numpy()
    return frame.dropna(subset="date")


def one_a_day(frame: pd.DataFrame, preference: list[str]) -> pd.DataFrame:
    ordered = frame.sort_values(["date", *preference], na_position="first")
    return ordered.drop_duplicates(["RID", "date"], keep="last")


def load(read: Reader) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, pd.DataFrame]]:
    """People, diagnoses, and each variable's (RID, date, value) rows in date order."""
    registry = read("REGISTRY", [*VISIT, "VISCODE2"], "EXAMDATE")
    latest = ["update_stamp", "ID"]

    dx = read_form(read, "DXSUM", ["DIAGNOSIS"], registry, "EXAMDATE")
    dx = one_a_day(dx[dx["DIAGNOSIS"].isin([CN, MCI, DEMENTIA])], ["DIAGNOSIS"])

    cdr = read_form(read, "CDR", [*BOXES, "CDGLOBAL", "CDRSB"], registry)
    cdr = one_a_day(cdr[~(cdr[BOXES] > 3).any(axis=1)], latest)
    boxes = cdr[BOXES].where(cdr[BOXES] >= 0).sum(axis=1, skipna=False)
    cdr["cdr_sb"] = boxes.fillna(cdr["CDRSB"].where(cdr["CDRSB"] >= 0))
    cdr["cdr_global"] = cdr["CDGLOBAL"].where(cdr["CDGLOBAL"] >= 0)

    mmse = read_form(read, "MMSE", ["MMSCORE"], registry).rename(columns={"MMSCORE": "mmse"})
    mmse = one_a_day(mmse[mmse["mmse"].between(0, 30)], latest)
    sources = {"cdr_sb": cdr, "cdr_global": cdr, "mmse": mmse}

    for name, table in (("ecog_self", "ECOGPT"), ("ecog_informant", "ECOGSP")):
        ecog = one_a_day(read_form(read, table, ECOG_ITEMS, registry), latest)
        items = ecog[ECOG_ITEMS].where((ecog[ECOG_ITEMS] >= 1) & (ecog[ECOG_ITEMS] <= 4))
        sources[name] = ecog.assign(**{name: items.mean(axis=1).where(items.count(axis=1) >= 20)})

    columns = ["LONIUID", "qc_flag", "CENTILOIDS", "update_stamp"]
    pet = read("UCBERKELEY_AMY_6MM", columns, "SCANDATE")
    pet = pet[pet["qc_flag"] > 0].rename(columns={"CENTILOIDS": "centiloid"})
    pet["ID"] = pet["LONIUID"].str.lstrip("I").astype(int)
    sources["centiloid"] = one_a_day(pet, ["qc_flag", *latest])

    columns = ["IMAGEUID", "OVERALLQC", "HIPPOQC", "ST29SV", "ST88SV", "update_stamp"]
    mri = read("UCSFFSX7", columns, "EXAMDATE")
    mri = mri[(mri["OVERALLQC"] != "Fail") & (mri["HIPPOQC"] != "Fail")].assign(
        quality=mri["OVERALLQC"].fillna("").map({"Pass": 2, "": 1}).fillna(0),
        hippocampus=mri["ST29SV"] + mri["ST88SV"],
    )
    sources["hippocampus"] = one_a_day(mri, ["quality", "update_stamp", "IMAGEUID"])

    columns = ["PTGENDER", "PTDOB", "PTEDUCAT"]
    demographics = read("PTDEMOG", columns, "VISDATE").sort_values("date")
    people = pd.DataFrame(
        {
            "RID": demographics["RID"],
            "born": pd.to_datetime(demographics["PTDOB"], format="%m/%Y", errors="coerce"),
            "female": demographics["PTGENDER"].map({1: 0, 2: 1}),
            "education": demographics["PTEDUCAT"].where(demographics["PTEDUCAT"] >= 0),
        }
    )
    apoe = read("APOERES", ["GENOTYPE"]).dropna().groupby("RID")["GENOTYPE"].last()
    carrier = apoe.str.contains("4").astype(float).rename("apoe4_carrier")
    people = people.groupby("RID").first().join(carrier, how="outer")
    values = {name: frame[["RID", "date", name]].dropna() for name, frame in sources.items()}
    return people, dx[["RID", "date", "DIAGNOSIS"]], values


def nearest(left: pd.DataFrame, on: str, right: pd.DataFrame, days: float) -> pd.DataFrame:
    """Add the row of `right` nearest in time. Of two equally near, pandas takes the earlier."""
    return pd.merge_asof(
        left.sort_values(on),
        right,
        left_on=on,
        right_on="date",
        by="RID",
        direction="nearest",
        tolerance=days * DAY,
    )


def cu_cohort(
    people: pd.DataFrame, dx: pd.DataFrame, values: dict[str, pd.DataFrame]
) -> pd.DataFrame:
    first = dx.groupby("RID").first()
    first = first.join(values["cdr_global"].groupby("RID").first(), how="outer", rsuffix="_cdr")
    by_cdr = (first["cdr_global"] == 0) & ~(first["date"] <= first["date_cdr"] + 180 * DAY)
    entry = first["date_cdr"].where(by_cdr, first["date"].where(first["DIAGNOSIS"] == CN))
    cohort = entry.dropna().rename("entry_date").reset_index()

    for name, measurements in values.items():
        if name != "cdr_sb":
            cohort = nearest(cohort, "entry_date", measurements, 180).drop(columns="date")
    cohort = cohort[~(cohort["cdr_global"] > 0) & ~(cohort["mmse"] < 24)]

    impaired = dx[dx["DIAGNOSIS"] > CN].groupby("RID")["date"].min().rename("impaired")
    last_seen = dx.groupby("RID")["date"].max().rename("last_seen")
    cohort = cohort.join(impaired, on="RID").join(last_seen, on="RID").join(people, on="RID")
    landmark = cohort["entry_date"] + 180 * DAY
    cohort = cohort.assign(
        participant_id=cohort["RID"].astype(str),
        landmark_date=landmark,
        event=cohort["impaired"].notna().astype(int),
        time_days=(cohort["impaired"].fillna(cohort["last_seen"]) - landmark).dt.days,
        age=(landmark - cohort["born"]).dt.days / 365.25,
        ecog_mean=(cohort["ecog_self"] + cohort["ecog_informant"]) / 2,
        ecog_gap=cohort["ecog_informant"] - cohort["ecog_self"],
        dyad_available=cohort[["ecog_self", "ecog_informant"]].notna().all(axis=1).astype(int),
    )
    helpers = ["RID", "cdr_global", "impaired", "last_seen", "born"]
    return cohort[cohort["time_days"] > 0].drop(columns=helpers)


def mci_anchors(dx: pd.DataFrame, cdr_sb: pd.DataFrame) -> pd.DataFrame:
    anchors = cdr_sb.rename(columns={"date": "assessed", "cdr_sb": "anchor_value"})
    anchors = nearest(anchors, "assessed", dx, 90).query("DIAGNOSIS == @MCI")
    anchors = anchors.assign(anchor_date=anchors[["assessed", "date"]].max(axis=1))
    anchors = anchors.drop_duplicates(["RID", "anchor_date"], keep="last").drop(columns="date")
    anchors["due"] = anchors["anchor_date"] + 730.5 * DAY
    anchors = nearest(anchors, "due", cdr_sb, 182.5).dropna(subset="date")
    return anchors.assign(
        participant_id=anchors["RID"].astype(str),
        outcome_date=anchors["date"],
        change=anchors["cdr_sb"] - anchors["anchor_value"],
    )[["participant_id", "anchor_date", "anchor_value", "outcome_date", "change"]]


def cohorts(folder: Path, every_column: bool = False) -> dict[str, pd.DataFrame]:
    """Both cohorts, by the names of their views."""
    people, dx, values = load(partial(read_table, folder, every_column))
    return {
        "cu_cohort": cu_cohort(people, dx, values),
        "mci_anchors": mci_anchors(dx, values["cdr_sb"]),
    }


def assert_same_cohorts(
    folder: Path, connection: "DuckDBPyConnection", every_column: bool = False
) -> None:
    """Raise unless a warehouse's views hold exactly this script's rows for the download."""
    for name, expected in cohorts(folder, every_column).items():
        key = [column for column in ("participant_id", "anchor_date") if column in expected]
        found = connection.sql(f"from {name}").df()[expected.columns].astype(expected.dtypes)
        pd.testing.assert_frame_equal(
            found.sort_values(key, ignore_index=True),
            expected.sort_values(key, ignore_index=True),
            rtol=1e-9,
            atol=1e-9,
            obj=name,
        )


if __name__ == "__main__":
    for name, rows in cohorts(Path(sys.argv[1])).items():
        print(name, rows, sep="\n")
