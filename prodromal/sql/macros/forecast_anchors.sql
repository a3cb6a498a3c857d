-- One row per anchor, with its outcome if it has one.
-- An anchor is an assessment of `target` whose nearest diagnosis within diagnosis_days is
-- anchor_diagnosis (null: every assessment). anchor_date is the later of the two dates, when both
-- are known; of two assessments that give one anchor date, the later counts.
-- The outcome is the assessment nearest horizon_days after anchor_date, from first_day to
-- last_day, both included; of two equally near, the earlier.
create macro forecast_anchors(
    target := 'cdr_sb',
    anchor_diagnosis := 'MCI',
    diagnosis_days := 90,
    horizon_days := 730.5,
    first_day := 548,
    last_day := 913
) as table
    with target_assessments as (
        select
            participant_id,
            date,
            value
        from measurements
        -- The default may be absent: mci_anchors is then empty.
        where
            variable = target
            and known_variables(case when target = 'cdr_sb' then [] else [target] end) is not null
    ),

    staged as (
        select
            target_assessments.*,
            nearest.diagnosis_date,
            greatest(target_assessments.date, nearest.diagnosis_date) as anchor_date
        from target_assessments
        left join nearest_diagnoses('target_assessments', diagnosis_days) as nearest
            on
                target_assessments.participant_id = nearest.participant_id
                and target_assessments.date = nearest.date
                and anchor_diagnosis is not null
        where
            anchor_diagnosis is null
            or severity(nearest.diagnosis) = known_severity(anchor_diagnosis::varchar)
    ),

    outcome_windows as (
        select
            participant_id,
            anchor_date,
            horizon_days as target_days,
            arg_max(value, date) as anchor_value,
            max(date) as assessment_date,
            arg_max(diagnosis_date, date) as diagnosis_date,
            anchor_date + first_day::integer as window_start,
            anchor_date + last_day::integer as window_end
        from staged
        group by participant_id, anchor_date
    )

    select
        anchors.participant_id,
        anchors.anchor_date,
        anchors.anchor_value,
        outcomes.date as outcome_date,
        outcomes.value - anchors.anchor_value as change,
        outcomes.value as outcome_value,
        outcomes.offset_days as outcome_offset_days,
        anchors.assessment_date,
        anchors.assessment_date - anchors.anchor_date as assessment_offset_days,
        anchors.diagnosis_date
    from outcome_windows as anchors
    left join nearest_measurements('outcome_windows', [target]) as outcomes
        on
            anchors.participant_id = outcomes.participant_id
            and anchors.anchor_date = outcomes.anchor_date
    order by length(anchors.participant_id), anchors.participant_id, anchors.anchor_date;
