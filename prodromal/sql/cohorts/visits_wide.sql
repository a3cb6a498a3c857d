-- One row per visit, with the participant's traits, the nearest diagnosis within 90 days and a
-- column per variable. visit_values() has each value's own date. Values can postdate the visit,
-- so take predictors from a cohort view.
create view visits_wide as
-- A number is found in a list several times faster than a name.
with numbered as (
    select
        variable,
        row_number() over (order by variable)::smallint as number
    from variables
),

by_day as (
    select
        measurements.participant_id,
        measurements.date,
        list(numbered.number) as numbers,
        list(measurements.value) as scores
    from measurements
    inner join numbered on measurements.variable = numbered.variable
    group by measurements.participant_id, measurements.date
),

by_visit as (
    select
        placed.participant_id,
        placed.visit_date,
        flatten(list(by_day.numbers order by placed.precedence)) as numbers,
        flatten(list(by_day.scores order by placed.precedence)) as scores
    from by_day
    inner join visit_days() as placed
        on by_day.participant_id = placed.participant_id and by_day.date = placed.date
    group by placed.participant_id, placed.visit_date
),

timed_visits as (
    select
        *,
        years_between(min(date) over (partition by participant_id), date) as years_since_first_visit
    from visits
)

select
    visits.*,
    years_between(participants.birth_date, visits.date) as age,
    participants.* exclude (participant_id, birth_date, phase),
    nearest.diagnosis,
    -- The build repeats the next line for each variable, with its number and its name.
    by_visit.scores[list_position(by_visit.numbers, 0::smallint)] as each_variable
from timed_visits as visits
inner join participants on visits.participant_id = participants.participant_id
left join nearest_diagnoses('visits', 90) as nearest
    on visits.participant_id = nearest.participant_id and visits.date = nearest.date
left join by_visit
    on visits.participant_id = by_visit.participant_id and visits.date = by_visit.visit_date
order by length(visits.participant_id), visits.participant_id, visits.date;
