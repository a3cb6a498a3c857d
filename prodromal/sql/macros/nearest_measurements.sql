-- One row per window and wanted variable that was measured in that window, both ends included.
-- The measurement nearest target_days after anchor_date wins; of two equally near, the earlier.
-- `windows` names a table, view or CTE with participant_id, anchor_date, target_days,
-- window_start and window_end; `wanted` is a list of variables.
create macro nearest_measurements(windows, wanted) as table
    select
        searched.participant_id,
        searched.anchor_date,
        measurements.variable,
        measurements.value,
        measurements.date,
        measurements.date - searched.anchor_date as offset_days,
        measurements.batch,
        measurements.assay_limit
    from query_table(windows) as searched
    inner join measurements on searched.participant_id = measurements.participant_id
    where
        measurements.variable in (select unnest(wanted))
        and measurements.date between searched.window_start and searched.window_end
    qualify row_number() over (
        partition by searched.participant_id, searched.anchor_date, measurements.variable
        order by
            abs(measurements.date - searched.anchor_date - searched.target_days), measurements.date
    ) = 1;
