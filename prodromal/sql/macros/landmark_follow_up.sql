-- One row per participant who enters, with the measurement window, the landmark and the outcome.
-- Follow-up starts when the window closes, so that no outcome decides what was measured. Under
-- `paper` it starts at entry, and the window closes early for someone who has the event inside it.
-- The event is the first diagnosis more severe than `stage`. With ad_only it must be put down to
-- AD; with `confirmed` the next diagnosis must be more severe than `stage` too.
create macro landmark_follow_up(
    stage, entry_variable, window_days, paper, ad_only, confirmed
) as table
    with courses as (
        select
            entries.participant_id,
            entries.entry_date,
            diagnoses.date,
            diagnoses.diagnosis,
            entries.progression_date,
            severity(diagnoses.diagnosis) > severity(stage)
            and (not ad_only or diagnoses.due_to_ad = 1)
            and (not confirmed or severity(lead(diagnoses.diagnosis) over course) > severity(stage))
                as is_event
        from landmark_entries(stage, entry_variable, window_days) as entries
        left join diagnoses on entries.participant_id = diagnoses.participant_id
        window course as (partition by entries.participant_id order by diagnoses.date)
    ),

    outcomes as (
        select
            participant_id,
            entry_date,
            list(date) as diagnosis_dates,
            any_value(progression_date) as progression_date,
            min(date) filter (where is_event) as event_date,
            arg_min(diagnosis, date) filter (where is_event) as event_diagnosis
        from courses
        group by participant_id, entry_date
    )

    select
        participant_id,
        entry_date,
        entry_date as anchor_date,
        0 as target_days,
        progression_date,
        event_diagnosis,
        entry_date + case when paper then 0 else window_days::integer end as landmark_date,
        entry_date - window_days::integer as window_start,
        least(entry_date + window_days::integer, case when paper then event_date - 1 end)
            as window_end,
        (event_date is not null)::integer as event,
        coalesce(event_date, greatest(list_max(diagnosis_dates), landmark_date)) as end_date,
        greatest(
            list_max([seen for seen in diagnosis_dates if coalesce(seen < event_date, true)]),
            landmark_date
        ) as last_event_free_date
    from outcomes;
