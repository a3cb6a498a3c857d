-- One row per participant with no row in adas_mci_to_dementia, with the criterion that took their
-- last assessment.
create view adas_mci_to_dementia_exclusions as
with screened_assessments as (
    select * from item_screening(stage := 'MCI')
)

select
    participant_id,
    exclusion as reason
from item_participants('screened_assessments')
where exclusion is not null;
