-- One row per participant who is not in cu_cohort_paper, with the first criterion that applies.
create view cu_cohort_paper_exclusions as
select
    participant_id,
    exclusion as reason
from landmark_screening(paper := true)
where exclusion is not null;
