-- The first day on which each participant's rows give each trait.
insert into trait_dates by name
with first_days as (
    select
        participant_id,
        min(date) filter (age is not null) as age,
        min(date) filter (female is not null) as female,
        min(date) filter (education is not null) as education,
        min(date) filter (apoe4 is not null) as apoe4,
        min(date) filter (site is not null) as site
    from judged_forms
    group by participant_id
)

select * from first_days
unpivot (date for trait in (age, female, education, apoe4, site));
