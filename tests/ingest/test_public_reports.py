"""Faults that people have reported against other ADNI tools, by their number in aramis-lab/clinica."""

import zipfile
from datetime import date

import pytest

from tests.downloads import dxsum, mmse, records, roster, write_table
from tests.ingest.tables import ADAS_ITEMS, ADAS_TOTALS, adnimerge


def test_126_each_phase_has_its_own_diagnosis_column(study):
    summary = study.given(
        DXSUM_PDXCONV_ADNIALL="""
        Phase | RID | EXAMDATE   | DXCURREN | DXCHANGE | DIAGNOSIS
        ADNI1 | 1   | 2006-01-13 | 1        |          |
        ADNI2 | 1   | 2012-01-13 |          | 4        |
        ADNI3 | 1   | 2018-01-13 |          |          | 3
        TEAM  | 1   | 2026-01-13 |          |          | 10
        """
    )
    assert study.column("select diagnosis from diagnoses order by date") == [
        "CN",
        "MCI",
        "Dementia",
    ]
    assert any("TEAM, but none of them has a usable diagnosis" in note for note in summary.notes)


@pytest.mark.parametrize("name", ["DXSUM_PDXCONV_ADNIALL", "DXSUM_PDXCONV", "dxsum_22May2026"])
def test_1143_1572_the_diagnosis_file_has_had_three_names(study, name):
    study.given(**{name: dxsum([1])})
    assert study.column("select participant_id from cu_cohort") == ["1"]


def test_1016_the_newer_of_two_dated_copies_is_used_and_its_date_recorded(study):
    summary = study.given(MMSE_20Oct2023=mmse([1, 2], 20), MMSE_3Jan2024=mmse([1], 25))
    assert study.values("mmse") == {1: 25}
    assert study.rows("select downloaded_on from source_tables") == [(date(2024, 1, 3),)]
    assert "MMSE_3Jan2024.csv is used, and not the older MMSE_20Oct2023.csv." in summary.notes


def test_1633_any_prefix_is_allowed_but_look_alikes_are_not_mistaken(study):
    study.given(
        T1w_Cohort__67_Subjects_MMSE_05Oct2025=mmse([1]),
        T1w_Cohort__67_Subjects_RMT_PTDEMOG_05Oct2025="RID | PTGENDER | PTEDUCAT | PTDOBYY\n1 | 1 | 9 | 1950",
        T1w_Cohort__67_Subjects_BHR_SP_FAQ_05Oct2025="RID | QID1\n1 | 2",
        T1w_Cohort__67_Subjects_UNHEARD_OF_MMSE_06Oct2025="RID | OTHER\n1 | 2",
    )
    assert study.column("select table_name from source_tables order by all") == [
        "mmse",
        "raw.bhr_sp_faq",
        "raw.rmt_ptdemog",
        "raw.unheard_of_mmse",
    ]


def test_1343_hidden_twins_are_ignored_in_folders_and_zips(study):
    folder = study.download(MMSE=mmse([1]))
    (folder / "._MMSE.csv").write_bytes(b"\0\5\26\7")
    with zipfile.ZipFile(folder / "Tables.zip", "w") as zipped:
        zipped.writestr("__MACOSX/MMSE.csv", b"\0\5\26\7")
        zipped.writestr("inner/._MMSE.csv", b"\0\5\26\7")
    assert [table["file"] for table in study.ingest(folder).tables] == ["MMSE.csv"]


@pytest.mark.parametrize(
    "table",
    [
        "RID | GENOTYPE\n1 | 3/4\n2 | \n3 | 4/4",
        "RID | APGEN1 | APGEN2\n1 | 4 | 3\n2 |  | \n3 | 4 | 4",
    ],
)
def test_1294_both_apoe_layouts_are_read(study, table):
    study.given(APOERES=table)
    assert study.column("select apoe4 from participants") == [1, None, 2]


def test_1294_an_unknown_layout_names_the_file_and_both_sets_of_columns(study):
    message = study.refusal(study.download(APOERES="RID | ALLELES\n1 | 34"))
    assert "APOERES.csv has no column GENOTYPE or APGEN1 or APGEN2" in message
    assert "Its columns are: RID, ALLELES" in message


def test_1571_totals_load_without_items_and_items_return_later(study, cli):
    study.given(ADAS_01Dec2025=records(ADAS_TOTALS))
    assert study.column("select variable from variables") == ["adas11", "adas13"]
    assert "ADAS-Cog with items" in cli("status").out
    study.given(ADAS_06Oct2026=records(ADAS_TOTALS | ADAS_ITEMS))
    assert study.rows("select count(*) from measurements") == [(15,)]


def test_913_1533_unscheduled_and_unknown_visit_codes_stop_nothing(study):
    codes = ["uns1", "nv", "sc", "scmri", "m108", "t_1"]
    visits = [
        {"RID": rid, "VISCODE": code, "VISCODE2": code, "EXAMDATE": "2010-01-13", "MMSCORE": 30}
        for rid, code in enumerate(codes, start=1)
    ]
    summary = study.given(MMSE=records(*visits), REGISTRY=records(*visits))
    assert len(study.values("mmse")) == 6
    assert study.rows("select visit_code, nominal_month from visits where nominal_month") == [
        ("m108", 108)
    ]
    assert any(
        note.startswith("1 rows have a visit code that is not known") for note in summary.notes
    )


def test_632_695_a_row_is_placed_by_its_date_or_either_code_or_else_counted(study):
    summary = study.given(
        REGISTRY="""
        PHASE | RID | VISCODE | VISCODE2 | EXAMDATE
        ADNI2 | 1   | v03     | bl       | 2012-01-01
        ADNI2 | 2   | v03     | bl       | 2012-01-02
        ADNI3 | 2   | bl      | m60      | 2017-01-02
        ADNI2 | 3   | v03     | bl       | 2012-01-03
        ADNIGO | 4  | m60     | m60      | 2011-01-04
        ADNI2 | 4   | v06     | m60      | 2011-06-04
        """,
        MMSE="""
        PHASE | RID | VISCODE | VISCODE2 | EXAMDATE   | MMSCORE
        ADNI2 | 1   | v03     |          |            | 21
        ADNI2 | 2   |         | m0       | -4         | 22
        ADNI2 | 3   | v03     | bl       | 2012-02-03 | 23
        ADNI2 | 4   |         | m60      |            | 24
        ADNI2 | 5   |         |          |            | 25
        """,
    )
    assert study.rows("select value, date::varchar from measurements order by all") == [
        (21, "2012-01-01"),
        (22, "2012-01-02"),
        (23, "2012-02-03"),
    ]
    assert study.rows("select line, reason from set_aside order by all") == [
        (5, "Its visit has several dates in REGISTRY"),
        (6, "No date of its own or in REGISTRY"),
    ]
    assert any("2 rows are left out because they have no date" in note for note in summary.notes)


def test_695_any_attribute_may_be_unknown(study):
    study.given(DXSUM=dxsum([1]))
    assert study.rows("select age, female, apoe4_carrier, centiloid from cu_cohort") == [
        (None,) * 4
    ]


def test_1136_doubled_quotes_are_named(study):
    folder = study.download()
    (folder / "MMSE.csv").write_text(
        '""RID"",""VISDATE"",""MMSCORE""\n""1"",""2010-01-13"",""28""\n'
    )
    assert "MMSE.csv has doubled quotes" in study.refusal(folder)


def test_952_censored_text_becomes_a_value_and_a_flag(study):
    study.given(ADNIMERGE=adnimerge({"ABETA": ">1700", "PTAU": "<8", "TAU": "250.5"}))
    assert study.rows("select variable, value, assay_limit from measurements order by all") == [
        ("csf_abeta42", 1700, "above"),
        ("csf_ptau181", 8, "below"),
        ("csf_tau", 250.5, None),
    ]


def test_179_rows_of_someone_who_is_not_on_the_roster_are_reported(study):
    summary = study.given(ROSTER=roster([1]), MMSE=mmse([1, 2]))
    assert len(study.values("mmse")) == 2
    assert any(
        note.startswith("1 participants have rows in other tables") for note in summary.notes
    )


def test_1405_1570_everything_missing_is_listed_at_once_with_where_it_is(study, cli):
    study.given(MMSE=mmse([1]))
    shown = cli("status").out
    assert "ecog-dyad: cannot run without diagnosis" in shown
    assert "Fetch DXSUM (Study Files > Assessments > Diagnosis)" in shown
    assert "APOERES (Study Files > Biospecimen > Biospecimen Results)" in shown


def test_a_birth_year_may_be_a_date(study):
    table = "RID | PTGENDER | PTEDUCAT | PTDOB | PTDOBYY\n1 | 1 | 9 | 03/1950 | 1950-01-01\n2 | 1 | 9 |  | 1951-01-01"
    write_table(study.folder / "PTDEMOG.csv", table)
    study.ingest(study.folder / "PTDEMOG.csv")
    assert study.column("select birth_date from participants") == [
        date(1950, 3, 1),
        date(1951, 7, 1),
    ]
