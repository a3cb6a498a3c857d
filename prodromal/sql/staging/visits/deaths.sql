-- A death's time is laid on the calendar as the visits' are, and never before the last of them.
insert into deaths by name
with reports as (
    select
        participant_id,
        min(death_date) as death_date,
        min(death_day) as death_day,
        min(death_age) as death_age,
        min(source_line) as source_line
    from source.visits
    where death_date is not null or death_day is not null or death_age is not null
    group by participant_id
),

timed as (
    select
        reports.participant_id,
        reports.source_line,
        min(form.source_file) as source_file,
        max(form.date) as last_seen,
        -- A visit that has both a date and a day ties the two clocks together.
        coalesce(
            case when not nominal_dates.nominal then reports.death_date end,
            min(form.date + round(reports.death_day - form.day)::integer),
            min(participants.birth_date + round(reports.death_age * 365.25)::integer)
        ) as estimate
    from reports
    inner join judged_forms as form on reports.participant_id = form.participant_id
    inner join participants on reports.participant_id = participants.participant_id
    cross join nominal_dates
    group by reports.participant_id, reports.source_line, reports.death_date, nominal_dates.nominal
)

select
    participant_id,
    source_file,
    source_line,
    if(estimate is null, null, greatest(estimate, last_seen)) as death_date,
    if(estimate is null, 'unknown', 'day') as known_to
from timed;
