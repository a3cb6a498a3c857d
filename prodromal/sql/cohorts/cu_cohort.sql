-- One row per cognitively unimpaired participant, followed from 180 days after entry to the first
-- diagnosis of MCI or dementia. Predictors are the measurements nearest entry within 180 days.
create view cu_cohort as
select * from landmark_cohort();
