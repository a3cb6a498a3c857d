-- How many participants each step of mci_cohort excludes, and how many remain.
create view mci_cohort_flow as
with screened_people as (
    select * from landmark_screening(stage := 'MCI')
)

select * from cohort_flow('screened_people');
