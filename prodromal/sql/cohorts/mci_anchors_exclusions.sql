-- One row per participant with no row in mci_anchors, with the first criterion that applies.
create view mci_anchors_exclusions as
select
    participant_id,
    exclusion as reason
from mci_anchors_screening()
where exclusion is not null;
