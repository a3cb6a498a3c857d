"""How each ADNI table becomes variables."""

from datetime import date

import pytest

from tests.downloads import dxsum, mmse, records, roster
from tests.ingest.tables import (
    ADAS_ITEMS,
    ADAS_TOTALS,
    ADASSCORES,
    ECOG_COLUMNS,
    FORM,
    SCAN,
    adnimerge,
    ecog,
    freesurfer,
)


def test_cdr_sum_is_of_the_boxes_or_else_the_shipped_one(study):
    study.given(
        CDR="""
        RID | VISDATE    | CDMEMORY | CDORIENT | CDJUDGE | CDCOMMUN | CDHOME | CDCARE | CDGLOBAL | CDRSB
        1   | 2012-01-13 | 0.5      | 1.0      | 0       | 0        | 0      | 1      | 0.5      | 9
        2   | 2012-01-13 | 0.5      | -1       | 0       | 0        | 0      | 1      | 0.5      | 3
        3   | 2012-01-13 | 0.5      |          | 0       | 0        | 0      | 1      | 0.5      |
        """
    )
    assert study.values("cdr_sb") == {1: 2.5, 2: 3}


def test_same_day_records_resolve_by_severity_quality_edit_and_id(study):
    study.given(
        DXSUM="RID | EXAMDATE | DIAGNOSIS | ID\n1 | 2012-01-13 | 2 | 1\n1 | 2012-01-13 | 1 | 2",
        MMSE="""
        RID | VISDATE    | MMSCORE | USERDATE2  | ID
        1   | 2012-01-13 | 21      | 2012-03-01 | 1
        1   | 2012-01-13 | 22      | 2012-02-01 | 2
        2   | 2012-01-13 | 23      |            | 10
        2   | 2012-01-13 | 24      |            | 9
        3   | 2012-01-13 | 25      |            | 1
        3   | 2012-01-13 | 25      |            | 2
        3   | 2012-01-13 | -1      |            | 3
        """,
        UCSFFSX7=records(
            freesurfer(3001, OVERALLQC="Pass", IMAGEUID=1),
            freesurfer(3002, IMAGEUID=2, ST10CV=1_500_000),
            freesurfer(3003, RID=2, IMAGEUID=3),
            freesurfer(3004, RID=2, OVERALLQC="Partial", IMAGEUID=4),
        ),
    )
    assert study.column("select diagnosis from diagnoses") == ["MCI"]
    assert study.values("mmse") == {1: 21, 2: 23, 3: 25}
    assert study.values("hippocampus") == {1: 6001, 2: 6003}
    assert study.values("icv") == {}, "a scan wins whole"
    assert study.rows(
        "select line, reason from set_aside where participant_id = '3' order by 1"
    ) == [
        (6, "A copy of another row"),
        (8, "No values"),
    ]


def test_adni1_numbers_three_adas_items_differently(study):
    study.given(ADASSCORES=records(ADASSCORES), ADAS_ADNIGO23=records(ADAS_TOTALS | ADAS_ITEMS))
    assert study.values("adas_comprehension") == {1: 1, 2: 1}
    assert study.values("adas_spoken_language") == {1: 2, 2: 2}
    assert study.values("adas_cancellation") == {1: 3, 2: 3}


def test_totals_alone_keep_the_items_and_a_full_table_supersedes_everything(study):
    study.given(ADASSCORES=records(ADASSCORES), ADAS_ADNI1="RID | COT1LIST\n2 | 1")
    person = {"RID": 2, "VISDATE": "2006-01-13"}
    study.given(ADAS_01Dec2025=records(ADAS_TOTALS | person))
    assert (study.values("adas13"), study.values("adas_cancellation")) == ({2: 15}, {2: 3})
    study.given(ADAS_06Oct2026=records(ADAS_TOTALS | ADAS_ITEMS | person | {"Q13SCORE": 4}))
    assert study.values("adas_cancellation") == {2: 4}
    assert study.column("select table_name from source_tables") == ["adas"]


def test_ecog_is_the_mean_when_fewer_than_half_are_missing(study):
    unknown = dict.fromkeys(ECOG_COLUMNS[:19], 9)
    study.given(
        ECOGPT=records(
            ecog(2, PHASE="ADNI3", MEMORY1=4, EcogPtTotal=2.05),
            ecog(3, PHASE="ADNI3", RID=2, **unknown),
            ecog(3, PHASE="ADNI3", RID=3, PLAN1="", **unknown),
            ecog(1, PHASE="ADNI2", RID=4, VISSPAT5=4, VISSPAT8=2),
            ecog(1, PHASE="ADNI2", RID=5, VISSPAT5=4),
        ),
        ECOG12SP=records(
            *(
                FORM | {"RID": rid} | {f"ECOGSP{n}": 2 if n > rid else 9 for n in range(1, 13)}
                for rid in (5, 6)
            )
        ),
    )
    assert study.values("ecog_self") == {1: 80 / 39, 2: 3, 4: 40 / 39, 5: 1}
    assert study.values("ecog_self_shipped") == {1: 2.05}
    assert study.values("ecog12_informant") == {5: 2}


def test_faq_moca_and_ravlt_are_scored_from_their_items(study):
    faq = "FINAN FORM SHOP GAME BEVG MEAL EVENT TV REM TRAVL"
    answers = {f"FAQ{item}": n % 6 for n, item in enumerate(faq.split())}
    ones = (
        "TRAILS CUBE CLOCKCON CLOCKNO CLOCKHAN LION RHINO CAMEL DIGFOR DIGBACK REPEAT1 REPEAT2 "
        "ABSTRAN ABSMEAS DATE MONTH YEAR DAY PLACE CITY LETTERS SERIAL1 SERIAL2 SERIAL3 SERIAL4 "
        "SERIAL5 DELW1 DELW2 DELW3 DELW4 DELW5"
    )
    perfect = FORM | dict.fromkeys(ones.split(), 1) | {"FFLUENCY": 11}
    slips = {"LETTERS": 2, "FFLUENCY": 10, "SERIAL1": 0, "SERIAL2": 0, "DELW1": 2, "DATE": 0}
    trials = {f"AVTOT{n}": 10 - n for n in range(1, 6)} | {"AVDEL30MIN": 6, "LDELTOTAL": 12}
    study.given(
        FAQ=records(FORM | answers | {"FAQTOTAL": ""}, FORM | {"RID": 2, "FAQTOTAL": 4}),
        MOCA=records(
            perfect,
            perfect | slips | {"RID": 2},
            perfect | {"RID": 3, "CUBE": ""},
            FORM | {"RID": 4, "MOCA": 22},
        ),
        NEUROBAT=records(FORM | trials, FORM | trials | {"RID": 2, "AVTOT5": 0, "AVTOT2": -1}),
    )
    assert study.values("faq") == {1: 9, 2: 4}
    assert study.values("moca") == {1: 30, 2: 25, 4: 22}
    assert study.values("ravlt_immediate") == {1: 35}
    assert study.values("ravlt_learning") == {1: -4, 2: -9}
    assert study.values("ravlt_percent_forgetting") == {1: -20}


def test_pet_keeps_real_negatives_and_never_pools_tracers(study):
    study.given(
        UCBERKELEY_AMY_6MM="""
        RID | SCANDATE   | qc_flag | TRACER | CENTILOIDS | SUMMARY_SUVR
        1   | 2012-01-13 | 2       | FBP    | -4         | 0.98
        2   | 2012-01-13 | 1       | FBB    | -1         | 0.97
        3   | 2012-01-13 | 0       | FBP    | 50         | 1.3
        4   | 2012-01-13 | -1      | FBP    | 50         | 1.3
        """,
        UCBERKELEYAV45_10_17_16="RID | EXAMDATE | SUMMARYSUVR_WHOLECEREBNORM\n1 | 2012-01-13 | 1.5",
        UCBERKELEY_TAU_6MM="""
        RID | SCANDATE   | qc_flag | TRACER | META_TEMPORAL_SUVR
        1   | 2022-01-13 | 2       | FTP    | 1.2
        1   | 2022-01-13 | 2       | MK6240 | 1.4
        """,
        UCBERKELEYFDG_8mm="""
        RID | EXAMDATE   | ROINAME         | MEAN
        1   | 2012-01-13 | MetaROI         | 1.5
        1   | 2012-01-13 | Top50PonsVermis | 1.25
        2   | 2012-01-13 | metaroi         | 1.5
        """,
        ADSP_PHC_COGN_10_05_22_30Aug2023="RID | EXAMDATE | PHC_MEM | PHC_EXF | PHC_LAN\n1 | 2012-01-13 | -1 | 0.5 | ",
    )
    assert study.values("centiloid") == {1: -4, 2: -1}
    assert (study.values("amyloid_suvr_fbp"), study.values("amyloid_suvr_fbb")) == (
        {1: 0.98},
        {2: 0.97},
    )
    assert study.values("centiloid_estimated") == {1: pytest.approx(93.17)}
    assert (study.values("tau_temporal_ftp"), study.values("tau_temporal_mk6240")) == (
        {1: 1.2},
        {1: 1.4},
    )
    assert study.values("fdg") == {1: 1.2}
    assert study.values("phc_memory") == {1: -1}


def test_the_oldest_fdg_layout_is_the_mean_of_five_regions(study):
    regions = [
        "Angular Left",
        "Angular Right",
        "Temporal Left",
        "Temporal Right",
        "CingulumPost Both",
    ]
    rows = (
        SCAN | dict(zip(("ROINAME", "ROILAT"), region.split(), strict=True)) | {"MEAN": 1 + n / 4}
        for n, region in enumerate(regions)
    )
    study.given(UCBERKELEYFDG=records(*rows))
    assert study.values("fdg") == {1: 1.5}


def test_freesurfer_drops_failures_keeps_the_unrated_and_never_pools_versions(study):
    study.given(
        UCSFFSX7=records(
            freesurfer(3001),
            freesurfer(3002, RID=2, OVERALLQC="Fail"),
            freesurfer(3003, RID=3, HIPPOQC="Fail", ST10CV=1_500_000),
            freesurfer(3004, RID=4, OVERALLQC="Hippocampus Only", ST24CV=900, ST83CV=900),
        ),
        UCSFFSX51=records(freesurfer(3100), freesurfer(3100, RID=2, RHIPQC="Fail")),
        UCSFFSX=records(freesurfer(3200, RID=5), freesurfer(3200, RID=6, TEMPQC="Fail")),
    )
    assert study.values("hippocampus") == {1: 6001, 4: 6004}
    assert study.values("hippocampus_fs51") == {1: 6100}
    assert study.values("hippocampus_fs43") == {5: 6200}
    assert (study.values("icv"), study.values("entorhinal")) == ({3: 1_500_000}, {})


def test_fluid_markers_keep_their_limits_and_their_assays_apart(study):
    study.given(
        UPENNBIOMK_ROCHE_ELECSYS="""
        RID | EXAMDATE   | BATCH | ABETA42 | TAU | PTAU | COMMENT
        1   | 2012-01-13 | B9    | 2400    | 200 |      | Abeta42>1700, Ptau<8
        2   | 2012-01-13 | B9    | 900     |     | 20   | Tau<80
        """,
        UPENNBIOMK_MASTER="""
        RID | DRAWDTE    | BATCH  | ABETA | TAU | PTAU
        1   | 2012-01-13 | MEDIAN | 150   |     |
        1   | 2012-01-13 | UPENN2 | 140   |     |
        """,
        UPENN_PLASMA_FUJIREBIO_QUANTERIX="RID | EXAMDATE | pT217_F | NfL_Q\n1 | 2012-01-13 | 0.2 | -5",
        UGOTPTAU181="RID | EXAMDATE | PLASMAPTAU181 | COMMENT\n1 | 2012-01-13 | 0.9 | <LLOQ",
    )
    assert study.rows(
        "select participant_id, variable, value, assay_limit from measurements order by all"
    ) == [
        ("1", "csf_abeta42", 2400, "above"),
        ("1", "csf_abeta42_alzbio3", 150, None),
        ("1", "csf_ptau181", 8, "below"),
        ("1", "csf_tau", 200, None),
        ("1", "plasma_ptau181_gothenburg", 0.9, "below"),
        ("1", "plasma_ptau217", 0.2, None),
        ("2", "csf_abeta42", 900, None),
        ("2", "csf_ptau181", 20, None),
        ("2", "csf_tau", 80, "below"),
    ]


def test_an_old_elecsys_batch_gives_its_recalculated_value(study):
    cells = {
        "ABETA": ">1700",
        "TAU": "",
        "PTAU": "",
        "COMMENT": "Recalculated ABETA result = 2050 pg/mL",
    }
    study.given(UPENNBIOMK9_04_19_17=records(SCAN | cells))
    assert study.rows("select value, assay_limit from measurements") == [(2050, "above")]


def test_each_trait_is_its_earliest_recorded_value(study):
    study.given(
        ROSTER=roster([1, 10001]),
        PTDEMOG="""
        RID   | VISDATE    | PTGENDER | PTEDUCAT | PTDOBMM | PTDOBYY | PTRACCAT | PTETHCAT
        1     | 2012-01-13 | 2        | 18       | 3       | 1940    | 5        | 2
        1     | 2006-01-13 | -4       | 16       |         |         |          |
        10001 |            | 1        | 12       | 12      | 1950    | 4|5      | 1
        """,
    )
    assert study.rows("select * exclude (apoe4) from participants") == [
        ("1", 1, 16, date(1940, 3, 1), "White", "Not Hispanic or Latino", "002", "ADNI1"),
        (
            "10001",
            0,
            12,
            date(1950, 12, 1),
            "More than one race",
            "Hispanic or Latino",
            "002",
            "ADNI4",
        ),
    ]


def test_deaths_take_the_most_exact_report_and_never_precede_a_contact(study):
    study.given(
        MMSE="RID | VISDATE | MMSCORE\n2 | 2015-09-01 | 20",
        RECADV="RID | AEHDEATH | AEHDTHDT\n1 | 1 | 2015\n2 | 1 | --/--/2015\n9 | 0 | ",
        ADVERSE="RID | SAEDEATH | AEHDTHDT\n3 | 1 | 2020-02-03\n7 | 1 | ",
        STUDYSUM="RID | SDPRIMARY | SDDATE\n3 | 1 | 2020-05-01\n4 | 1 | 2021-05-01\n9 | 13 | 2021-05-01",
        TREATDIS="""
        PHASE | RID | WDREASON | EXAMDATE
        ADNI1 | 5   | 2:7      | 2008-xx-xx
        ADNI2 | 6   | 1        | 2013-04-05
        ADNI1 | 9   | 1:12     | 2008-01-02
        """,
    )
    assert study.rows(
        "select participant_id, death_date::varchar, known_to from deaths order by 1"
    ) == [
        ("1", "2015-07-01", "year"),
        ("2", "2015-09-01", "year"),
        ("3", "2020-02-03", "day"),
        ("4", "2021-05-01", "report"),
        ("5", "2008-07-01", "report"),
        ("6", "2013-04-05", "report"),
        ("7", None, "unknown"),
    ]


def test_a_lone_adnimerge_serves_and_gives_way_to_each_forms_own_table(study):
    version = "Cross-Sectional FreeSurfer (FreeSurfer Version {})".format
    study.given(
        ADNIMERGE=adnimerge(
            {"MMSE": 29, "APOE4": 1, "CDRSB": 0, "Hippocampus": 7000, "FSVERSION": version(4.3)},
            {"EXAMDATE": "2014-01-13", "VISCODE": "m24", "DX": "MCI", "RAVLT_learning": -1}
            | {"Hippocampus": 6500, "FSVERSION": version(6.0)},
        )
    )
    assert study.rows(
        "select event, round(age, 1), female, apoe4_carrier, mmse from cu_cohort"
    ) == [(1, 71.0, 1, 1, 29)]
    assert (study.values("hippocampus"), study.values("hippocampus_fs43")) == ({1: 6500}, {1: 7000})
    assert study.values("ravlt_learning") == {1: -1}

    study.given(MMSE=mmse([1], 27), DXSUM=dxsum([1]), UCSFFSX51=records(freesurfer(3100)))
    assert study.values("mmse") == {1: 27}
    assert (study.values("hippocampus"), study.values("hippocampus_fs43")) == ({1: 6100}, {})
    assert study.column("select diagnosis from diagnoses") == ["CN", "CN"]
    assert study.values("cdr_sb") == {1: 0}


def test_the_wide_view_folds_screening_into_baseline_and_skips_missed_visits(study):
    study.given(
        REGISTRY="""
        PHASE | RID | VISCODE | VISCODE2 | EXAMDATE   | VISTYPE
        ADNI2 | 1   | v01     | sc       | 2010-01-13 | 1
        ADNI2 | 1   | v03     | bl       | 2010-02-13 | 1
        ADNI2 | 1   | v11     | m12      | 2011-02-13 | 3
        ADNI3 | 1   | init    | m24      | 2012-01-13 | 3
        """,
        MMSE=mmse([1]),
        DXSUM=dxsum([1], later=2),
    )
    assert study.rows("select visit_code, nominal_month, diagnosis, mmse from visits_wide") == [
        ("bl", 0, "CN", 28),
        ("m24", 24, "MCI", None),
    ]


def test_other_tables_load_as_text_that_joins(study):
    study.given(
        MMSE=mmse([7]),
        All_Subjects_VITALS_06Oct2026='RID | VSWEIGHT | it\'s "odd"; --\n7 | 070.0 | x',
        Study_Entry="subject_id | entry_age\n002_S_0007 | 70",
        UCSFFSX51_DICT_08_01_14="FLDNAME | TEXT\na | b",
    )
    assert study.rows(
        "select vsweight, entry_age, mmse from raw.vitals join raw.study_entry using (participant_id) "
        "join source.mmse using (participant_id)"
    ) == [("070.0", "70", 28)]
    assert study.rows("select count(*) from source_tables") == [(3,)]


def test_the_newer_adas_layout_wins_whichever_file_has_a_date(study):
    study.given(ADAS=records(ADAS_TOTALS | ADAS_ITEMS), ADASSCORES_01Mar2025=records(ADASSCORES))
    assert study.values("adas13") == {1: 15}


def test_an_emptied_table_is_refused_when_two_tables_supply_a_variable(study):
    later = [ADAS_TOTALS | ADAS_ITEMS | {"RID": rid} for rid in range(10, 20)]
    study.given(ADASSCORES=records(ADASSCORES), ADAS_ADNIGO23=records(*later))
    blank = study.download(ADAS_ADNIGO23=records(*(row | {"TOTAL13": ""} for row in later)))
    assert "ADAS_ADNIGO23.csv gives adas13 for 1 participants, down from 11" in study.refusal(blank)
