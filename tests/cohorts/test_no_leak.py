from hypothesis import given, settings
from hypothesis import strategies as st

ENTRIES = [
    *("CN", "MCI", "Dementia", "cdr_global=0", "cdr_global=0.5", "mmse=29", "mmse=20"),
    *("centiloid=1", "centiloid=80", "hippocampus=7000", "ecog_self=1", "ecog_informant=2"),
]
NEAR_EDGES = st.sampled_from([-181, -180, -30, 0, 1, 30, 179, 180, 181, 182, 360, 361, 900])
RECORDS = st.lists(st.tuples(NEAR_EDGES, st.sampled_from(["CN"] * 4 + ENTRIES)), max_size=10)
LATER = st.lists(st.tuples(st.sampled_from([1, 2, 180, 999]), st.sampled_from(ENTRIES)), max_size=5)

OUTCOME = "event, time_days, end_date, last_event_free_date, event_diagnosis, exclusion"
OUTCOME += ", competing_status, competing_days"
# The last criterion asks whether there is any follow-up, so it alone may look past the landmark.
KNOWN_AT_LANDMARK = (
    f"select * exclude ({OUTCOME}), nullif(exclusion, 'No diagnosis after the landmark') "
    "from landmark_screening() where participant_id in ({}) order by participant_id"
)


def history(records):
    def kind(entry):
        return entry.partition("=")[0] if "=" in entry else "diagnosis"

    one_a_day = {(day, kind(entry)): entry for day, entry in records}
    return ", ".join(f"{day} {entry}" for (day, _), entry in one_a_day.items())


@settings(max_examples=25)
@given(st.lists(st.tuples(RECORDS, LATER), min_size=15, max_size=15))
def test_nothing_after_the_landmark_changes_a_predictor_or_a_gate(core, people):
    people = [*people, ([(0, "CN")], [(1, "mmse=20"), (1, "MCI")])]
    core.given(**{f"p{n}": history(records) for n, (records, _) in enumerate(people)})
    landmarks = core.by_person("landmark_date", "landmark_screening() where entry_date is not null")
    query = KNOWN_AT_LANDMARK.format(", ".join(f"'{person}'" for person in landmarks))
    before = core.rows(query)

    changed = {}
    for person, landmark in landmarks.items():
        records, later = people[int(person[1:])]
        kept = [(day, entry) for day, entry in records if day <= landmark]
        changed[person] = history(kept + [(landmark + days, entry) for days, entry in later])
    core.given(**changed)
    assert core.rows(query) == before
