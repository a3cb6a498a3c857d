-- One row per cognitively unimpaired participant, with the day of entry.
-- A first global CDR of 0 is the entry when no diagnosis follows within window_days of it.
-- Otherwise the first diagnosis must be CN, and entry is its date.
create macro landmark_entries(window_days) as table
    with first_diagnoses as (
        select
            participant_id,
            min(date) as date,
            arg_min(diagnosis, date) as diagnosis
        from diagnoses
        group by participant_id
    ),

    first_cdrs as (
        select
            participant_id,
            min(date) as date,
            arg_min(value, date) as cdr_global
        from measurements
        where variable = 'cdr_global'
        group by participant_id
    )

    select
        coalesce(first_diagnoses.participant_id, first_cdrs.participant_id) as participant_id,
        case
            when
                first_cdrs.cdr_global = 0
                and coalesce(first_diagnoses.date - first_cdrs.date > window_days, true)
                then first_cdrs.date
            when first_diagnoses.diagnosis = 'CN' then first_diagnoses.date
        end as entry_date
    from first_diagnoses
    full join first_cdrs on first_diagnoses.participant_id = first_cdrs.participant_id
    where entry_date is not null;
