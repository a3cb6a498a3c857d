-- How many participants each step of mci_anchors excludes, and how many remain.
create view mci_anchors_flow as
with screened_people as (
    select * from mci_anchors_screening()
)

select * from cohort_flow('screened_people');
