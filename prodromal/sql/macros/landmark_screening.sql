-- One row per participant in the warehouse: the columns of landmark_cohort, and in `exclusion`
-- the first criterion that leaves the person out (null for a member). A missing value passes a
-- gate. Under `paper`, people never seen again stay in, with no follow-up.
create macro landmark_screening(
    window_days := 180,
    paper := false,
    shipped_ecog := false,
    ad_only := false,
    max_cdr := 0,
    min_mmse := 24
) as table
    with landmark_entrants as (
        select * from landmark_follow_up(window_days, paper, ad_only)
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
        [
            'Not cognitively unimpaired at entry',
            'Global CDR above ' || max_cdr,
            'MMSE below ' || min_mmse
        ] || case
            when paper then []
            else ['Impaired on or before the landmark', 'No diagnosis after the landmark']
        end as criteria,
        criteria[
            case
                when entrants.entry_date is null then 1
                when predictors.cdr_global > max_cdr then 2
                when predictors.mmse < min_mmse then 3
                when not paper and entrants.progression_date <= entrants.landmark_date then 4
                when not paper and entrants.end_date <= entrants.landmark_date then 5
            end
        ] as exclusion
    from participants
    left join landmark_entrants as entrants on participants.participant_id = entrants.participant_id
    left join landmark_predictors('landmark_entrants', shipped_ecog) as predictors
        on participants.participant_id = predictors.participant_id;
