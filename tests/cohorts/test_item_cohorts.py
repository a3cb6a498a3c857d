import duckdb
import pytest

ITEMS = [
    *("word_recall", "commands", "construction", "delayed_recall", "naming", "ideational_praxis"),
    *("orientation", "word_recognition", "instructions", "comprehension", "word_finding"),
    *("spoken_language", "cancellation"),
]
ADAS = " ".join(f"adas_{item}={score}" for score, item in enumerate(ITEMS))
PARTIAL = ADAS.rpartition(" ")[0]


def labels(core, relation, column="progressed"):
    found = {}
    for person, day, label in core.rows(f"select participant_id, date, {column} from {relation}"):
        found.setdefault(person, {})[day] = label
    return found


def test_each_item_has_its_own_column(core):
    core.given(person=f"0 CN {ADAS}")
    columns = ", ".join(f"adas_{item}" for item in ITEMS)
    assert core.rows(f"select {columns}, total from adas_cn_to_mci") == [(*range(13), 78)]


def test_an_assessment_needs_every_item_and_a_diagnosis_within_90_days(core):
    core.given(
        **{f"at {day}": f"0 CN, {day} {ADAS}" for day in (-91, -90, -89, 89, 90, 91)},
        partial=f"0 CN {PARTIAL}",
        over_two_days=f"0 CN {PARTIAL}, 1 adas_cancellation=1",
        tie=f"0 CN, 50 {ADAS}, 100 MCI",
        nearer=f"0 CN, 51 {ADAS}, 100 MCI",
        first_impaired=f"0 MCI, 200 CN {ADAS}",
        undiagnosed=f"0 {ADAS}",
    )
    assert labels(core, "adas_cn_to_mci") == {
        **{f"at {day}": {day: 0} for day in (-90, -89, 89, 90)},
        "tie": {50: 0},
        "nearer": {51: 1},
    }


def test_the_window_ends_36_months_and_90_days_after_the_first_diagnosis(core):
    core.given(**{f"at {day}": f"0 MCI, {day} {ADAS}, 1200 Dementia" for day in (1184, 1185, 1186)})
    assert labels(core, "adas_mci_to_dementia") == {"at 1184": {1184: 1}, "at 1185": {1185: 1}}


def test_nothing_follows_the_first_progression(core):
    core.given(
        plain=f"0 CN {ADAS}, 365 MCI {ADAS}, 730 MCI {ADAS}",
        skips_a_stage=f"0 CN, 365 Dementia {ADAS}",
        assessed_just_after=f"0 CN, 365 MCI, 375 {ADAS}",
        assessed_twice=f"0 CN, 355 {ADAS}, 365 MCI {ADAS}",
        first_try_partial=f"0 CN, 355 {PARTIAL}, 365 MCI {ADAS}",
        not_assessed_then=f"0 CN {ADAS}, 365 MCI, 730 MCI {ADAS}",
    )
    assert labels(core, "adas_cn_to_mci") == {
        "plain": {0: 0, 365: 1},
        "skips_a_stage": {365: 1},
        "assessed_just_after": {375: 1},
        "assessed_twice": {355: 1},
        "first_try_partial": {365: 1},
        "not_assessed_then": {0: 0},
    }


def test_reversions_are_dropped_and_counted(core):
    core.given(
        and_back=f"0 MCI {ADAS}, 200 CN {ADAS}, 400 CN {ADAS}, 600 MCI {ADAS}",
        from_dementia=f"0 MCI, 200 Dementia {ADAS}, 400 MCI {ADAS}, 600 Dementia {ADAS}",
        only_reverted=f"0 MCI {PARTIAL}, 200 CN {ADAS}",
        unassessed="0 MCI",
        unimpaired=f"0 CN {ADAS}",
        too_late=f"0 MCI, 500 {ADAS}, 2000 MCI {ADAS}",
    )
    assert labels(core, "adas_mci_to_dementia") == {
        "and_back": {0: 0, 600: 0},
        "from_dementia": {200: 1},
    }
    assert core.rows("select * exclude (step) from adas_mci_to_dementia_flow") == [
        ("In the warehouse", 0, 6, 0, 12),
        ("First diagnosis is not MCI", 1, 5, 1, 11),
        ("No assessment with every item", 1, 4, 1, 10),
        ("No diagnosis within 90 days", 0, 4, 1, 9),
        ("Over 1185 days after the first diagnosis", 1, 3, 1, 8),
        ("Reversion to a milder diagnosis", 1, 2, 4, 4),
        ("After the first progression", 0, 2, 1, 3),
    ]
    assert core.by_person("reason", "adas_mci_to_dementia_exclusions") == {
        "only_reverted": "Reversion to a milder diagnosis",
        "unassessed": "No assessment with every item",
        "unimpaired": "First diagnosis is not MCI",
        "too_late": "Over 1185 days after the first diagnosis",
    }


def test_progressors_only_keeps_those_assessed_at_a_progression(core):
    core.given(
        progressor=f"0 CN {ADAS}, 365 MCI {ADAS}",
        stable=f"0 CN {ADAS}, 365 CN {ADAS}",
        too_late=f"0 CN {ADAS}, 1500 MCI {ADAS}",
    )
    assert labels(core, "adas_cohort(progressors_only := true)") == {"progressor": {0: 0, 365: 1}}
    flow = "with s as (from item_screening(progressors_only := true)) from item_flow('s')"
    assert core.rows(flow)[-1] == (7, "No assessment at a progression", 2, 1, 3, 2)


def test_the_next_visit_is_the_first_diagnosis_from_day_91_to_913(core):
    core.given(
        **{f"at {day}": f"0 CN {ADAS}, {day} MCI" for day in (90, 91, 92, 912, 913, 914)},
        same_visit_skipped=f"0 CN {ADAS}, 30 CN, 365 MCI",
        stable_then_not=f"0 CN {ADAS}, 365 CN, 730 MCI",
        progressed_sooner=f"0 CN {ADAS}, 60 MCI, 365 MCI",
        at_progression=f"0 CN, 365 MCI {ADAS}, 730 MCI",
    )
    assert core.by_person("next_date, next_progressed", "adas_cn_to_mci") == {
        **{f"at {day}": (day, 1) for day in (91, 92, 912, 913)},
        **dict.fromkeys(("at 90", "at 914", "progressed_sooner", "at_progression"), (None, None)),
        "same_visit_skipped": (365, 1),
        "stable_then_not": (365, 0),
    }


def test_any_instrument_can_be_screened_and_a_mistake_is_an_error(core):
    core.given(person="0 CN a=4.33 b=7.67, 365 MCI a=1")
    screened = "item_screening(items := ['a', 'b']) where exclusion is null"
    assert labels(core, screened, "total") == {"person": {0: 12}}
    assert core.rows("from adas_cn_to_mci") == []
    assert core.rows("select remaining from adas_cn_to_mci_flow")[:3] == [(1,), (1,), (0,)]
    with pytest.raises(duckdb.Error, match="no variable c"):
        core.rows("from item_screening(items := ['a', 'c'])")
    with pytest.raises(duckdb.Error, match="CN, MCI or Dementia, not AD"):
        core.rows("from item_screening(stage := 'AD', items := ['a'])")
