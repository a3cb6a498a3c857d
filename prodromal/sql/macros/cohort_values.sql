-- One row per member of a landmark cohort and wanted variable, anchored as the cohort's own
-- predictors are: the measurement nearest entry_date between window_start and window_end.
create macro cohort_values(cohort, wanted) as table
    with cohort_windows as (
        select
            members.participant_id,
            members.entry_date as anchor_date,
            0 as target_days,
            members.window_start,
            members.window_end
        from query_table(cohort) as members
    )

    select * exclude (anchor_date)
    from nearest_measurements('cohort_windows', known_variables(wanted));
