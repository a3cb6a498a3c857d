-- How many participants each step of cu_cohort_paper excludes, and how many remain.
create view cu_cohort_paper_flow as
with screened_people as (
    select * from landmark_screening(paper := true)
)

select * from cohort_flow('screened_people');
