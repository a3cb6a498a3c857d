-- One row per assessment of `items` (null: the ADAS-Cog's 13), and one for each participant with
-- none, with the first reason for being out of the item cohort (null for a row that is in).
-- In are those whose first diagnosis is `stage`: their complete assessments with a diagnosis within
-- diagnosis_days, up to last_day after that first diagnosis (36 months and 90 days), ends included.
create macro item_screening(
    stage := 'CN',
    items := null,
    progressors_only := false,
    diagnosis_days := 90,
    last_day := 1185,
    next_days := 913
) as table
    with assessed_items as (
        select * from item_assessments(items := items, diagnosis_days := diagnosis_days)
    ),

    -- The scores rejoin at the end: carrying them through each window is slower.
    assessed_days as (
        select * exclude (scores) from assessed_items
    ),

    first_diagnoses as (
        select
            participant_id,
            min(date) as first_diagnosis_date,
            arg_min(severity(diagnosis), date) as first_severity
        from diagnoses
        group by participant_id
    ),

    judged_items as (
        select
            participants.participant_id,
            labelled.* exclude (participant_id, is_reversion, is_after_progression),
            first_diagnoses.first_diagnosis_date,
            labelled.date - first_diagnoses.first_diagnosis_date as days_since_first_diagnosis,
            case
                when coalesce(first_diagnoses.first_severity, 0) != known_severity(stage) then 1
                when labelled.total is null then 2
                when labelled.diagnosis is null then 3
                when days_since_first_diagnosis > last_day then 4
                when labelled.is_reversion then 5
                when labelled.is_after_progression then 6
            end as failed
        from participants
        left join first_diagnoses on participants.participant_id = first_diagnoses.participant_id
        left join item_labels('assessed_days', stage, diagnosis_days, next_days) as labelled
            on participants.participant_id = labelled.participant_id
    ),

    screened_items as (
        select
            * exclude (failed),
            item_criteria(stage, diagnosis_days, last_day, progressors_only) as criteria,
            criteria[
                case
                    when failed is not null then failed
                    when not bool_or(failed is null and progressed = 1) over one_person then 7
                end
            ] as exclusion
        from judged_items
        window one_person as (partition by participant_id)
    )

    select
        screened_items.participant_id,
        screened_items.date,
        map_from_entries(assessed_items.scores) as scores,
        screened_items.* exclude (participant_id, date)
    from screened_items
    left join assessed_items
        on
            screened_items.participant_id = assessed_items.participant_id
            and screened_items.date = assessed_items.date;
