-- One row per ADAS-Cog assessment that item_screening() keeps, with a column per item.
create macro adas_cohort(
    stage := 'CN',
    progressors_only := false,
    diagnosis_days := 90,
    last_day := 1185,
    next_days := 913
) as table
    select
        participant_id,
        date,
        progressed,
        diagnosis,
        diagnosis_date,
        first_diagnosis_date,
        days_since_first_diagnosis,
        next_progressed,
        next_date,
        scores['adas_word_recall'] as adas_word_recall,
        scores['adas_commands'] as adas_commands,
        scores['adas_construction'] as adas_construction,
        scores['adas_delayed_recall'] as adas_delayed_recall,
        scores['adas_naming'] as adas_naming,
        scores['adas_ideational_praxis'] as adas_ideational_praxis,
        scores['adas_orientation'] as adas_orientation,
        scores['adas_word_recognition'] as adas_word_recognition,
        scores['adas_instructions'] as adas_instructions,
        scores['adas_comprehension'] as adas_comprehension,
        scores['adas_word_finding'] as adas_word_finding,
        scores['adas_spoken_language'] as adas_spoken_language,
        scores['adas_cancellation'] as adas_cancellation,
        total
    from
        item_screening(
            stage := stage,
            progressors_only := progressors_only,
            diagnosis_days := diagnosis_days,
            last_day := last_day,
            next_days := next_days
        )
    where exclusion is null
    order by length(participant_id), participant_id, date;
