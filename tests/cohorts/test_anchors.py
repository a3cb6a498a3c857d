import random
from collections import defaultdict

import duckdb
import pytest

from prodromal.pipelines.ingest.wide_view import create_visits_wide

ANCHOR = "0 MCI cdr_sb=1"


def test_an_anchor_needs_its_nearest_diagnosis_within_90_days_to_be_mci(core):
    offsets = (-91, -90, -89, 89, 90, 91)
    core.given(
        **{f"at {offset}": f"0 cdr_sb=1, {offset} MCI" for offset in offsets},
        nearer_is_cn="0 cdr_sb=1, -10 MCI, 9 CN",
        tie_earlier_mci="0 cdr_sb=1, -10 MCI, 10 Dementia",
        tie_earlier_cn="0 cdr_sb=1, -10 CN, 10 MCI",
        undiagnosed="0 cdr_sb=1",
    )
    assert core.by_person("anchor_date", "mci_anchors_all") == {
        "at -90": 0,
        "at -89": 0,
        "at 89": 89,
        "at 90": 90,
        "tie_earlier_mci": 0,
    }


def test_of_two_assessments_with_one_anchor_date_the_later_counts(core):
    core.given(person="0 cdr_sb=1, 20 cdr_sb=2, 30 MCI, 760 cdr_sb=5")
    columns = "anchor_date, anchor_value, assessment_offset_days, change"
    assert core.by_person(columns, "mci_anchors") == {"person": (30, 2, -10, 3)}


def test_the_outcome_is_nearest_24_months_from_day_548_to_913(core):
    days = (547, 548, 549, 912, 913, 914)
    core.given(
        **{f"at {day}": f"{ANCHOR}, {day} cdr_sb=3" for day in days},
        tie=f"{ANCHOR}, 730 cdr_sb=2, 731 cdr_sb=4",
        nearer=f"{ANCHOR}, 729 cdr_sb=2, 731 cdr_sb=4",
        counts_from_anchor_date="0 cdr_sb=1, 10 MCI, 557 cdr_sb=3",
        unassessed="0 MCI",
        unimpaired="0 CN cdr_sb=0",
    )
    assert core.by_person("outcome_date, change", "mci_anchors") == {
        **{f"at {day}": (day, 2) for day in days[1:-1]},
        "tie": (730, 1),
        "nearer": (731, 3),
    }
    assert core.rows("select excluded, remaining from mci_anchors_flow") == [
        (0, 11),
        (1, 10),
        (1, 9),
        (3, 6),
    ]
    assert len(core.rows("from mci_anchors_exclusions")) == 5


def test_the_macro_takes_any_target_window_or_no_diagnosis(core):
    core.given(person="0 mmse=29, 5 CN, 365 mmse=27")
    call = (
        "forecast_anchors(target := 'mmse', anchor_diagnosis := null, horizon_days := 365, "
        "first_day := 300, last_day := 400)"
    )
    assert core.rows(f"select anchor_date, change from {call}") == [(0, -2), (365, None)]
    with pytest.raises(duckdb.Error, match="CN, MCI or Dementia, not AD"):
        core.rows("from forecast_anchors(target := 'mmse', anchor_diagnosis := 'AD')")


def test_anchored_takes_any_landmarks_and_can_look_back_only(core):
    core.given(person="-31 fdg=1, -30 fdg=2, 1 fdg=3, 100 fdg=4")
    query = """
        with marks as (
            select 'person' as participant_id, unnest([date '2010-01-01', date '2010-01-01',
                date '2010-04-11', date '2011-01-01']) as anchor_date
        )
        select anchor_date, value, offset_days
        from anchored('marks', ['fdg'], days_before := 30, days_after := 0) order by all
    """
    assert core.rows(query) == [(0, 2, -30), (100, 4, 0)]


def test_a_measurement_belongs_to_one_visit_only(core):
    core.given(person="0 visit, 100 visit, 50 fdg=1, 280 mmse=20, 281 moca=9, 99 faq=1, 101 faq=2")
    assert core.rows("select visit_date, variable, value from visit_values() order by all") == [
        (0, "fdg", 1),
        (100, "faq", 1),
        (100, "mmse", 20),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_each_visit_gets_the_values_that_a_plain_search_gives_it(core, seed):
    chance, names = random.Random(seed), ("faq", "fdg", "mmse")
    histories, expected = {}, {}
    for person in "abcdef":
        # On a coarse grid, ties and the window's edge come up often.
        visits = chance.sample(range(0, 1500, 60), 4)
        values = {(chance.randrange(-240, 1800, 30), chance.choice(names)): n for n in range(30)}
        records = [f"{day} {name}={value}" for (day, name), value in values.items()]
        histories[person] = ", ".join([*(f"{day} visit" for day in visits), *records])
        rivals = defaultdict(list)
        for (day, name), value in values.items():
            gap, visit = min((abs(visit - day), visit) for visit in visits)
            if gap <= 180:
                rivals[visit, name].append((gap, day, value))
        for visit in visits:
            expected[person, visit] = [min(rivals[visit, n], default=[None])[-1] for n in names]
    core.given(**histories)
    core.connection.execute("drop view visits_wide")
    create_visits_wide(core.connection)

    wide = core.rows("select participant_id, date, faq, fdg, mmse from visits_wide")
    assert {(person, day): found for person, day, *found in wide} == expected
    assert set(
        core.rows("select participant_id, visit_date, variable, value from visit_values()")
    ) == {
        (*visit, name, value)
        for visit, found in expected.items()
        for name, value in zip(names, found, strict=True)
        if value is not None
    }


@pytest.mark.parametrize(
    "call",
    ["anchored('mci_anchors_all', ['cdr_sb', 'MMSE'])", "forecast_anchors(target := 'MMSE')"],
)
def test_a_mistyped_variable_is_an_error(core, call):
    core.given(person="0 MCI cdr_sb=1 mmse=20")
    with pytest.raises(duckdb.Error, match="no variable MMSE"):
        core.rows(f"from {call}")
