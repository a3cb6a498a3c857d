-- One row per visit, with the participant's traits, the nearest diagnosis within 90 days and a
-- column per variable. visit_values() has each value's own date. Values can postdate the visit,
-- so take predictors from a cohort view.
create view visits_wide as
with by_visit as (
    select
        participant_id,
        visit_date,
        map(list(variable), list(value)) as measured
    from visit_values()
    group by participant_id, visit_date
)

select
    visits.*,
    years_between(min(visits.date) over (partition by visits.participant_id), visits.date)
        as years_since_first_visit,
    years_between(participants.birth_date, visits.date) as age,
    participants.* exclude (participant_id, birth_date, phase),
    nearest.diagnosis,
    -- The build puts a column per variable in place of the next line.
    by_visit.measured as each_variable
from visits
inner join participants on visits.participant_id = participants.participant_id
left join nearest_diagnoses('visits', 90) as nearest
    on visits.participant_id = nearest.participant_id and visits.date = nearest.date
left join by_visit
    on visits.participant_id = by_visit.participant_id and visits.date = by_visit.visit_date
order by length(visits.participant_id), visits.participant_id, visits.date;
