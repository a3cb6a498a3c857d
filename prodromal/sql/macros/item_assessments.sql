-- One row per participant and day on which any of the variables `items` was measured (null: the
-- ADAS-Cog's 13), with the nearest diagnosis within diagnosis_days. `scores` pairs each item with
-- its value. `total` is the sum of the items when all are there, and otherwise null.
create macro item_assessments(items := null, diagnosis_days := 90) as table
    with item_list as (
        -- The default may be absent: the ADAS-Cog cohorts are then empty.
        select
            case
                when items is null then adas_variables()
                else list_distinct(known_variables(items))
            end as wanted
    ),

    item_days as (
        select
            measurements.participant_id,
            measurements.date,
            list((measurements.variable, measurements.value)) as scores,
            -- Summed as decimals, so that 4.33 + 7.67 reaches a cut-off of 12 in any order.
            case
                when count(*) = any_value(len(item_list.wanted))
                    then sum(measurements.value::decimal(28, 9))::double
            end as total
        from measurements
        inner join item_list on list_contains(item_list.wanted, measurements.variable)
        group by measurements.participant_id, measurements.date
    )

    select
        item_days.*,
        nearest.diagnosis,
        nearest.diagnosis_date
    from item_days
    left join nearest_diagnoses('item_days', diagnosis_days) as nearest
        on item_days.participant_id = nearest.participant_id and item_days.date = nearest.date;
