-- One row per landmark and wanted variable: the measurement nearest anchor_date, from days_before
-- before it to days_after after it, both ends included. Of two equally near, the earlier.
-- `landmarks` names a table, view or CTE with participant_id and anchor_date.
-- Nothing after anchor_date is used when days_after is 0.
create macro anchored(landmarks, wanted, days_before := 180, days_after := 180) as table
    with anchored_windows as (
        select
            marks.participant_id::varchar as participant_id,
            marks.anchor_date::date as anchor_date,
            0 as target_days,
            marks.anchor_date::date - days_before::integer as window_start,
            marks.anchor_date::date + days_after::integer as window_end
        from query_table(landmarks) as marks
    )

    select * from nearest_measurements('anchored_windows', known_variables(wanted));
