-- One row per participant with MCI, followed from 180 days after the first such diagnosis to the
-- first of dementia. Predictors are the measurements nearest entry within 180 days.
create view mci_cohort as
select * from landmark_cohort(stage := 'MCI');
