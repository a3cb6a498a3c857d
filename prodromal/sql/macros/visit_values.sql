-- One row per visit and variable measured at it. A measurement belongs to its participant's
-- nearest visit within within_days (of two equally near, the earlier) and to no other. Of several
-- that belong to one visit, the nearest counts, then the earlier.
create macro visit_values(within_days := 180) as table
    select
        placed.participant_id,
        placed.visit_date,
        measurements.variable,
        arg_min(measurements.value, placed.precedence) as value,
        arg_min(placed.date, placed.precedence) as date,
        arg_min(placed.date, placed.precedence) - placed.visit_date as offset_days
    from measurements
    inner join visit_days(within_days := within_days) as placed
        on measurements.participant_id = placed.participant_id and measurements.date = placed.date
    group by placed.participant_id, placed.visit_date, measurements.variable;
