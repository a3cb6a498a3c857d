-- One row per line of the file, dated, with the reason in `verdict` if it is not used.
-- Time is the `date` column, or else `day`, or else `age`. The last two are laid on a nominal
-- calendar: day 0 is 1 January 2000, or everyone is born on 1 January 1930.
create temp table judged_forms as
with clock as (
    select
        count(date) > 0 as by_date,
        count(day) > 0 as by_day
    from staged_forms
),

dated as (
    select
        form.* exclude (date),
        case
            when clock.by_date then form.date
            when clock.by_day then date '2000-01-01' + round(form.day)::integer
            else date '1930-01-01' + round(form.age * 365.25)::integer
        end as date
    from staged_forms as form
    cross join clock
)

select
    *,
    case
        when date is null then 'No time'
        when
            row_number() over (
                partition by
                    participant_id, date, scores, diagnosis, age, female, education, apoe4, site
                order by source_line
            ) > 1
            then 'A copy of another row'
    end as verdict
from dated;
