-- One row per participant who enters at `stage` (CN or MCI), with the day of entry.
-- CN: a first global CDR of 0 is the entry when no diagnosis follows within window_days of it.
-- Otherwise the first diagnosis must be CN, and entry is its date.
-- MCI: the first diagnosis of MCI.
-- With entry_variable, entry is instead that variable's first measurement, when the nearest
-- diagnosis within window_days of it is `stage`.
-- Nobody enters who has already had a more severe diagnosis.
create macro landmark_entries(stage, entry_variable, window_days) as table
    with first_diagnoses as (
        select
            participant_id,
            min(date) as date,
            min(date) filter (where severity(diagnosis) = severity(stage)) as stage_date,
            min(date) filter (where severity(diagnosis) > severity(stage)) as progression_date
        from diagnoses
        group by participant_id
    ),

    first_measurements as (
        select
            participant_id,
            min(date) as date,
            arg_min(value, date) as value
        from measurements
        where variable = coalesce(entry_variable, 'cdr_global')
        group by participant_id
    ),

    measured_at_stage as (
        select participant_id
        from nearest_diagnoses('first_measurements', window_days)
        where entry_variable is not null and severity(diagnosis) = severity(stage)
    ),

    candidates as (
        select
            coalesce(diagnosed.participant_id, measured.participant_id) as participant_id,
            case
                when coalesce(severity(stage) not in (1, 2), true)
                    then error('The stage at entry is CN or MCI, not ' || coalesce(stage, 'null'))
                when measured_at_stage.participant_id is not null then measured.date
                when entry_variable is not null then null
                when
                    severity(stage) = severity('CN')
                    and measured.value = 0
                    and coalesce(diagnosed.date - measured.date > window_days, true)
                    then measured.date
                else diagnosed.stage_date
            end as entry_date,
            diagnosed.progression_date
        from first_diagnoses as diagnosed
        full join
            first_measurements as measured
            on diagnosed.participant_id = measured.participant_id
        left join measured_at_stage on measured.participant_id = measured_at_stage.participant_id
    )

    select * from candidates
    where entry_date < coalesce(progression_date, 'infinity');
