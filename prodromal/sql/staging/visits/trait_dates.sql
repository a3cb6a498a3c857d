-- The first day on which each participant's rows give each trait. A row with no time, such as an
-- enrolment form, counts from their first visit.
insert into trait_dates by name
with timed as (
    select
        *,
        coalesce(date, min(date) over (partition by participant_id)) as known_on
    from judged_forms
),

first_days as (
    select
        participant_id,
        min(known_on) filter (age is not null) as age,
        min(known_on) filter (female is not null) as female,
        min(known_on) filter (education is not null) as education,
        min(known_on) filter (apoe4 is not null) as apoe4,
        min(known_on) filter (site is not null) as site
    from timed
    group by participant_id
)

select * from first_days
unpivot (date for trait in (age, female, education, apoe4, site));
