-- One row per participant of `screening`, a view or CTE of item_screening(). Someone with no
-- assessment left is excluded by the criterion that took their last one.
create macro item_participants(screening) as table
    select
        screened.participant_id,
        any_value(screened.criteria) as criteria,
        case
            when count(screened.exclusion) = count(*)
                then
                    arg_max(
                        screened.exclusion, list_position(screened.criteria, screened.exclusion)
                    )
        end as exclusion
    from query_table(screening) as screened
    group by screened.participant_id;
