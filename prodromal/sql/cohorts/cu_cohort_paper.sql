-- cu_cohort by the published rule, for replication only. Follow-up starts at entry, and an event
-- hides later measurements, so the outcome can decide what is missing.
create view cu_cohort_paper as
select * from landmark_cohort(paper := true);
