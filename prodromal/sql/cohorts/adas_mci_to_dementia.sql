-- One row per complete ADAS-Cog assessment of someone first diagnosed MCI, up to their first
-- progression or 36 months and 90 days after that diagnosis. Reversions are left out.
create view adas_mci_to_dementia as
select * from adas_cohort(stage := 'MCI');
