-- One row per step of a cohort's definition: how many people it excludes and how many remain.
-- `screening` names a view or CTE with a row per participant, `criteria` and `exclusion`.
create macro cohort_flow(screening) as table
    with flow_counts as (
        select
            screened.exclusion,
            any_value(screened.criteria) as criteria,
            count(*) as people
        from query_table(screening) as screened
        group by screened.exclusion
    ),

    flow_steps as (
        select
            unnest(labels) as criterion,
            generate_subscripts(labels, 1) - 1 as step
        from (
            select
                ['In the warehouse']
                || [named for named in any_value(criteria) if named is not null] as labels
            from flow_counts
        ) as definition
    )

    select
        flow_steps.step,
        flow_steps.criterion,
        coalesce(flow_counts.people, 0) as excluded,
        (
            (select sum(everyone.people) from flow_counts as everyone)
            - sum(coalesce(flow_counts.people, 0)) over (order by flow_steps.step)
        )::bigint as remaining
    from flow_steps
    left join flow_counts on flow_steps.criterion = flow_counts.exclusion
    order by flow_steps.step;
