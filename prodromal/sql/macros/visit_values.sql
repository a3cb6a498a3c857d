-- One row per visit and variable measured at it. A measurement belongs to its participant's
-- nearest visit within within_days (of two equally near, the earlier) and to no other. Of several
-- that belong to one visit, the nearest counts, then the earlier.
create macro visit_values(within_days := 180) as table
    with placed as (
        select
            measurements.participant_id,
            measurements.variable,
            measurements.value,
            measurements.date,
            arg_min(visits.date, (abs(visits.date - measurements.date), visits.date)) as visit_date
        from measurements
        inner join visits on measurements.participant_id = visits.participant_id
        where abs(visits.date - measurements.date) <= within_days
        group by all
    )

    select
        participant_id,
        visit_date,
        variable,
        value,
        date,
        date - visit_date as offset_days
    from placed
    qualify row_number() over (
        partition by participant_id, visit_date, variable order by abs(date - visit_date), date
    ) = 1;
