-- One row per participant with no row in adas_cn_to_mci, with the criterion that took their
-- last assessment.
create view adas_cn_to_mci_exclusions as
with screened_assessments as (
    select * from item_screening(stage := 'CN')
)

select
    participant_id,
    exclusion as reason
from item_participants('screened_assessments')
where exclusion is not null;
