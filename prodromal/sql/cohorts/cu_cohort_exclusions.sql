-- One row per participant who is not in cu_cohort, with the first criterion that applies.
create view cu_cohort_exclusions as
select
    participant_id,
    exclusion as reason
from landmark_screening()
where exclusion is not null;
