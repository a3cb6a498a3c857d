-- How many participants each step of cu_cohort excludes, and how many remain.
create view cu_cohort_flow as
with screened_people as (
    select * from landmark_screening()
)

select * from cohort_flow('screened_people');
