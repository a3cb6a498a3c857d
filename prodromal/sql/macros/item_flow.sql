-- One row per step of an item cohort: the participants and the assessments that it excludes, and
-- those that remain. `screening` names a view or CTE of item_screening().
create macro item_flow(screening) as table
    with item_people as (
        select * from item_participants(screening)
    ),

    item_rows as (
        select * from query_table(screening) as screened
        where screened.date is not null
    )

    select
        people.*,
        coalesce(assessed.excluded, 0) as assessments_excluded,
        coalesce(assessed.remaining, 0) as assessments_remaining
    from cohort_flow('item_people') as people
    left join cohort_flow('item_rows') as assessed on people.step = assessed.step
    order by people.step;
