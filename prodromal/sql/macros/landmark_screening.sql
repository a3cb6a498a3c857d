-- One row per participant in the warehouse: the columns of landmark_cohort, and in `exclusion`
-- the first criterion that leaves the person out (null for a member). The gates apply to CN only,
-- and a missing value passes. Under `paper`, people never seen again stay in, with no follow-up.
create macro landmark_screening(
    stage := 'CN',
    entry_variable := null,
    window_days := 180,
    paper := false,
    shipped_ecog := false,
    ad_only := false,
    confirmed := false,
    max_cdr := 0,
    min_mmse := 24,
    death_days := 548
) as table
    with landmark_entrants as (
        select *
        from landmark_follow_up(stage, entry_variable, window_days, paper, ad_only, confirmed)
    )

    select
        participants.participant_id,
        entrants.entry_date,
        entrants.landmark_date,
        entrants.event,
        entrants.end_date - entrants.landmark_date as time_days,
        years_between(participants.birth_date, entrants.landmark_date) as age,
        participants.female,
        participants.education,
        (participants.apoe4 > 0)::integer as apoe4_carrier,
        predictors.* exclude (participant_id),
        (predictors.ecog_mean is not null)::integer as dyad_available,
        participants.apoe4,
        participants.race,
        participants.ethnicity,
        participants.site,
        participants.phase,
        entrants.window_start,
        entrants.window_end,
        entrants.end_date,
        entrants.last_event_free_date,
        entrants.event_diagnosis,
        -- After a longer gap, a dementia that nobody saw could lie before the death.
        case
            when entrants.event = 1 then 1
            when deaths.death_date - entrants.end_date <= death_days then 2
            when entrants.event = 0 then 0
        end as competing_status,
        case when competing_status = 2 then deaths.death_date else entrants.end_date end
        - entrants.landmark_date as competing_days,
        landmark_criteria(stage, entry_variable, paper, max_cdr, min_mmse) as criteria,
        -- A criterion that does not apply is null in the list, and so excludes nobody.
        coalesce(
            case when entrants.entry_date is null then criteria[1] end,
            case when predictors.cdr_global > max_cdr then criteria[2] end,
            case when predictors.mmse < min_mmse then criteria[3] end,
            case when entrants.progression_date <= entrants.landmark_date then criteria[4] end,
            case when entrants.end_date <= entrants.landmark_date then criteria[5] end
        ) as exclusion
    from participants
    left join landmark_entrants as entrants on participants.participant_id = entrants.participant_id
    left join deaths on participants.participant_id = deaths.participant_id
    left join landmark_predictors('landmark_entrants', shipped_ecog) as predictors
        on participants.participant_id = predictors.participant_id;
