-- One row per complete ADAS-Cog assessment of someone first diagnosed CN, up to their first
-- progression or 36 months and 90 days after that diagnosis. Reversions are left out.
create view adas_cn_to_mci as
select * from adas_cohort(stage := 'CN');
