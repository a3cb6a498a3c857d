-- One row per entrant of landmark_follow_up who has any of the standard predictors: each one's
-- value, date and offset from entry. With shipped_ecog the ECog scores are ADNI's own totals.
create macro landmark_predictors(entrants, shipped_ecog) as table
    with nearest as (
        select
            participant_id,
            replace(variable, '_shipped', '') as predictor,
            { 'value': value, 'date': date, 'offset_days': offset_days } as found
        from
            nearest_measurements(
                entrants,
                ['cdr_global', 'mmse', 'centiloid', 'hippocampus'] || case
                    when shipped_ecog then ['ecog_self_shipped', 'ecog_informant_shipped']
                    else ['ecog_self', 'ecog_informant']
                end
            )
    ),

    by_participant as (
        select
            participant_id,
            any_value(found) filter (where predictor = 'cdr_global') as cdr,
            any_value(found) filter (where predictor = 'mmse') as screen,
            any_value(found) filter (where predictor = 'centiloid') as pet,
            any_value(found) filter (where predictor = 'hippocampus') as mri,
            any_value(found) filter (where predictor = 'ecog_self') as own,
            any_value(found) filter (where predictor = 'ecog_informant') as partner
        from nearest
        group by participant_id
    )

    select
        participant_id,
        screen['value'] as mmse,
        pet['value'] as centiloid,
        mri['value'] as hippocampus,
        own['value'] as ecog_self,
        partner['value'] as ecog_informant,
        (own['value'] + partner['value']) / 2 as ecog_mean,
        partner['value'] - own['value'] as ecog_gap,
        cdr['value'] as cdr_global,
        screen['date'] as mmse_date,
        screen['offset_days'] as mmse_offset_days,
        pet['date'] as centiloid_date,
        pet['offset_days'] as centiloid_offset_days,
        mri['date'] as hippocampus_date,
        mri['offset_days'] as hippocampus_offset_days,
        own['date'] as ecog_self_date,
        own['offset_days'] as ecog_self_offset_days,
        partner['date'] as ecog_informant_date,
        partner['offset_days'] as ecog_informant_offset_days,
        cdr['date'] as cdr_global_date,
        cdr['offset_days'] as cdr_global_offset_days
    from by_participant;
