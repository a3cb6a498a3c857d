"""Each person is named for what they show. Day 0 is entry unless a test says otherwise."""

import pytest

FOLLOWED = "0 CN, 1000 CN"


def test_a_first_cdr_of_zero_is_the_entry_only_when_no_diagnosis_follows_within_180_days(core):
    core.given(
        day_before="0 cdr_global=0, 179 CN, 1000 CN",
        on_the_edge="0 cdr_global=0, 180 CN, 1000 CN",
        day_after="0 cdr_global=0, 181 CN, 1000 CN",
        late_mci="0 cdr_global=0, 181 MCI",
        early_mci="0 cdr_global=0, 180 MCI, 400 CN",
        never_diagnosed="0 cdr_global=0",
        first_cdr_above_zero="0 cdr_global=0.5, 10 cdr_global=0",
        no_cdr="5 CN, 1000 CN",
        reverted="0 MCI, 400 CN, 1000 CN",
        nothing="",
    )
    assert core.by_person("entry_date", "cu_cohort_paper") == {
        "day_before": 179,
        "on_the_edge": 180,
        "day_after": 0,
        "late_mci": 0,
        "never_diagnosed": 0,
        "no_cdr": 5,
    }


@pytest.mark.parametrize("variable", ["mmse", "centiloid", "hippocampus", "ecog_self"])
def test_a_predictor_is_the_nearest_within_180_days_and_of_two_the_earlier(core, variable):
    offsets = (-181, -180, -179, 179, 180, 181)
    core.given(
        **{f"at {offset}": f"{FOLLOWED}, {offset} {variable}=25" for offset in offsets},
        tie=f"{FOLLOWED}, -30 {variable}=26, 30 {variable}=27",
        nearer=f"{FOLLOWED}, -30 {variable}=26, 29 {variable}=27",
        unmeasured=FOLLOWED,
    )
    columns = f"{variable}, {variable}_date, {variable}_offset_days"
    assert core.by_person(columns, "cu_cohort") == {
        "at -181": (None, None, None),
        **{f"at {offset}": (25, offset, offset) for offset in offsets[1:-1]},
        "at 181": (None, None, None),
        "tie": (26, -30, -30),
        "nearer": (27, 29, 29),
        "unmeasured": (None, None, None),
    }


def test_gates_use_the_anchored_value_and_pass_a_missing_one(core):
    core.given(
        mmse_23=f"{FOLLOWED}, 0 mmse=23",
        mmse_24=f"{FOLLOWED}, 0 mmse=24",
        low_but_not_nearest=f"{FOLLOWED}, 0 mmse=29, 100 mmse=20",
        low_outside_window=f"{FOLLOWED}, 181 mmse=20 cdr_global=1",
        cdr_half=f"{FOLLOWED}, 180 cdr_global=0.5",
        both=f"{FOLLOWED}, 0 cdr_global=0.5 mmse=20",
    )
    assert core.by_person("reason", "cu_cohort_exclusions") == {
        "mmse_23": "MMSE below 24",
        "cdr_half": "Global CDR above 0",
        "both": "Global CDR above 0",
    }


def test_follow_up_starts_at_the_landmark(core):
    core.given(
        impaired_day_before="0 CN, 179 MCI, 900 CN",
        impaired_on_it="0 CN, 180 MCI",
        impaired_day_after="0 CN, 181 MCI",
        last_seen_day_before="0 CN, 179 CN",
        last_seen_on_it="0 CN, 180 CN",
        last_seen_day_after="0 CN, 181 CN",
        first_of_two_events="0 CN, 300 CN, 400 Dementia, 500 CN, 600 MCI",
        scans_do_not_extend="0 CN, 400 CN, 900 mmse=30",
    )
    assert core.by_person("event, time_days, last_event_free_date", "cu_cohort") == {
        "impaired_day_after": (1, 1, 180),
        "last_seen_day_after": (0, 1, 181),
        "first_of_two_events": (1, 220, 300),
        "scans_do_not_extend": (0, 220, 400),
    }
    assert core.rows("select step, excluded, remaining from cu_cohort_flow") == [
        *((step, 0, 8) for step in range(4)),
        (4, 2, 6),
        (5, 2, 4),
    ]


def test_age_is_at_the_landmark_and_unrounded(core):
    core.given(born_in_1940=FOLLOWED)
    days_by_2010 = 70 * 365 + 18
    assert core.rows("select age from cu_cohort") == [((days_by_2010 + 180) / 365.25,)]
    assert core.rows("select age from cu_cohort_paper") == [(days_by_2010 / 365.25,)]


def test_the_dyad_needs_both_reports(core):
    core.given(
        both=f"{FOLLOWED}, 0 ecog_self=2 ecog_self_shipped=3, 9 ecog_informant=1.5",
        one=f"{FOLLOWED}, 0 ecog_self=2, 181 ecog_informant=1.5",
    )
    columns = "ecog_self, dyad_available, ecog_mean, ecog_gap"
    assert core.by_person(columns, "cu_cohort") == {
        "both": (2, 1, 1.75, -0.5),
        "one": (2, 0, None, None),
    }
    assert core.by_person("ecog_self", "landmark_cohort(shipped_ecog := true)") == {
        "both": 3,
        "one": None,
    }


def test_the_paper_keeps_everyone_and_hides_measurements_from_the_event_on(core):
    core.given(
        never_seen_again="0 CN",
        day_before_event="0 CN, 99 mmse=25, 100 MCI",
        day_of_event="0 CN, 100 MCI mmse=20",
        day_after_event="0 CN, 100 MCI, 101 mmse=25 cdr_global=0.5",
    )
    assert core.by_person("landmark_date, event, time_days, mmse", "cu_cohort_paper") == {
        "never_seen_again": (0, 0, 0, None),
        "day_before_event": (0, 1, 100, 25),
        "day_of_event": (0, 1, 100, None),
        "day_after_event": (0, 1, 100, None),
    }


def test_ad_only_follows_people_past_impairment_of_another_cause(core):
    core.given(other="0 CN, 400 MCI, 800 MCI", later_ad="0 CN, 400 MCI, 800 Dementia/AD")
    assert core.by_person("event, end_date", "landmark_cohort(ad_only := true)") == {
        "other": (0, 800),
        "later_ad": (1, 800),
    }


def test_a_narrower_window_moves_the_landmark_with_it(core):
    core.given(person="0 CN, 90 mmse=25, 91 centiloid=5, 100 MCI")
    columns = "landmark_date, time_days, mmse, centiloid"
    assert core.by_person(columns, "landmark_cohort(window_days := 90)") == {
        "person": (90, 10, 25, None)
    }


def test_any_variable_is_anchored_as_the_cohorts_own_are(core):
    core.given(person="0 CN, -181 bvrt=1, 50 bvrt=2, 100 MCI ist=3")
    query = "select variable, value, offset_days from cohort_values('{}', ['bvrt', 'ist'])"
    assert core.rows(query.format("cu_cohort_paper")) == [("bvrt", 2, 50)]


def test_a_death_competes_within_548_days_of_the_last_diagnosis(core):
    core.given(
        **{f"gap {gap}": f"{FOLLOWED}, {1000 + gap} died" for gap in (0, 547, 548, 549)},
        progressed_first="0 CN, 1000 MCI, 1100 died",
        alive=FOLLOWED,
    )
    assert core.by_person("time_days, competing_status, competing_days", "cu_cohort") == {
        **{f"gap {gap}": (820, 2, 820 + gap) for gap in (0, 547, 548)},
        "gap 549": (820, 0, 820),
        "progressed_first": (820, 1, 820),
        "alive": (820, 0, 820),
    }
