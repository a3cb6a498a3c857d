-- One row per participant and day with a measurement, with the visit that the day belongs to: the
-- nearest within within_days, both ends included, and of two equally near, the earlier.
-- `precedence` numbers the days of one visit from 1: the nearest first, then the earlier.
create macro visit_days(within_days := 180) as table
    with measured_days as (
        select distinct
            participant_id,
            date
        from measurements
    ),

    placed_days as (
        select
            measured_days.participant_id,
            measured_days.date,
            arg_min(visits.date, (abs(visits.date - measured_days.date), visits.date)) as visit_date
        from measured_days
        inner join visits on measured_days.participant_id = visits.participant_id
        where abs(visits.date - measured_days.date) <= within_days
        group by measured_days.participant_id, measured_days.date
    )

    select
        *,
        row_number() over (
            partition by participant_id, visit_date order by abs(date - visit_date), date
        )::integer as precedence
    from placed_days;
