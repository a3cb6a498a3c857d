-- One row per row of `assessments` (as item_assessments gives them), with what the diagnoses say.
-- The first progression is the first diagnosis more severe than `stage`, assessed or not; of two
-- assessments at it, the earlier counts. A reversion is a diagnosis milder than an earlier one.
-- The next visit is the first diagnosis over diagnosis_days and up to next_days after the
-- assessment. Nobody who has progressed by the start of that window has one.
create macro item_labels(assessments, stage, diagnosis_days, next_days) as table
    with diagnosis_course as (
        select
            participant_id,
            date,
            severity(diagnosis) > known_severity(stage) as is_worse,
            severity(diagnosis) < max(severity(diagnosis))
                over (partition by participant_id order by date) as is_reversion,
            min(case when severity(diagnosis) > severity(stage) then date end)
                over (partition by participant_id) as progression_date
        from diagnoses
    ),

    next_visits as (
        select
            assessed.participant_id,
            assessed.date,
            min(later.date) as next_date,
            arg_min(later.is_worse, later.date)::integer as next_progressed
        from query_table(assessments) as assessed
        inner join diagnosis_course as later on assessed.participant_id = later.participant_id
        where
            later.date - assessed.date > diagnosis_days
            and later.date - assessed.date <= next_days
            and coalesce(later.progression_date - assessed.date > diagnosis_days, true)
        group by assessed.participant_id, assessed.date
    )

    select
        assessed.*,
        course.is_worse::integer as progressed,
        next_visits.next_date,
        next_visits.next_progressed,
        course.is_reversion,
        course.date > course.progression_date
        or assessed.date > min(
            case when course.is_worse and assessed.total is not null then assessed.date end
        ) over (partition by assessed.participant_id) as is_after_progression
    from query_table(assessments) as assessed
    left join diagnosis_course as course
        on
            assessed.participant_id = course.participant_id
            and assessed.diagnosis_date = course.date
    left join next_visits
        on
            assessed.participant_id = next_visits.participant_id
            and assessed.date = next_visits.date;
