import duckdb
import pytest


def test_entry_is_the_first_mci_with_no_dementia_before_it_and_no_gates(core):
    core.given(
        from_cn="0 CN cdr_global=0, 400 MCI mmse=20 cdr_global=1, 900 Dementia",
        dementia_first="0 Dementia, 400 MCI, 900 MCI",
        never_mci="0 CN cdr_global=0, 900 Dementia",
        reverts="0 MCI, 400 CN, 900 CN",
        converts_on_landmark="0 MCI, 180 Dementia",
        converts_day_after="0 MCI, 181 Dementia",
    )
    assert core.by_person("entry_date, event, time_days", "mci_cohort") == {
        "from_cn": (400, 1, 320),
        "reverts": (0, 0, 720),
        "converts_day_after": (0, 1, 1),
    }
    assert core.rows("select step, criterion, remaining from mci_cohort_flow") == [
        (0, "In the warehouse", 6),
        (1, "No diagnosis of MCI before any of dementia", 4),
        (2, "Dementia on or before the landmark", 3),
        (3, "No diagnosis after the landmark", 3),
    ]


def test_entry_at_a_first_measurement_needs_the_stage_at_that_time(core):
    core.given(
        later_draw="0 MCI, 700 MCI, 710 ptau=1, 1000 ptau=2, 1500 Dementia",
        diagnosis_on_the_edge="0 MCI, 180 ptau=1, 1500 MCI",
        diagnosis_too_far="0 MCI, 181 ptau=1, 1500 MCI",
        first_drawn_when_cn="0 CN ptau=1, 700 MCI ptau=2, 1500 MCI",
        dementia_before="0 Dementia, 700 MCI ptau=2, 1500 MCI",
        never_drawn="0 MCI, 1500 MCI",
    )
    cohort = "landmark_cohort(stage := 'MCI', entry_variable := 'ptau')"
    assert core.by_person("entry_date, landmark_date, event", cohort) == {
        "later_draw": (710, 890, 1),
        "diagnosis_on_the_edge": (180, 360, 0),
    }


def test_a_confirmed_conversion_needs_the_next_diagnosis_to_agree(core):
    core.given(
        confirmed="0 MCI, 400 Dementia, 800 Dementia",
        second_time="0 MCI, 400 Dementia, 800 MCI, 1200 Dementia, 1600 Dementia",
        at_last_visit="0 MCI, 400 MCI, 800 Dementia",
        unconfirmed_before_landmark="0 MCI, 100 Dementia, 400 MCI",
    )
    cohort = "landmark_cohort(stage := 'MCI', confirmed := true)"
    assert core.by_person("event, end_date", cohort) == {
        "confirmed": (1, 400),
        "second_time": (1, 1200),
        "at_last_visit": (0, 800),
    }


def test_a_stage_that_nobody_can_progress_from_is_an_error(core):
    core.given(person="0 MCI, 400 MCI")
    with pytest.raises(duckdb.Error, match="CN or MCI, not Dementia"):
        core.rows("from landmark_cohort(stage := 'Dementia')")
