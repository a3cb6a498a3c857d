-- One row per participant who is not in mci_cohort, with the first criterion that applies.
create view mci_cohort_exclusions as
select
    participant_id,
    exclusion as reason
from landmark_screening(stage := 'MCI')
where exclusion is not null;
