-- The catalogue of what was measured.
insert into variables by name
with counts as (
    select
        variable,
        count(*) as measurements,
        count(distinct participant_id) as participants
    from measurements
    group by variable
)

select
    counts.*,
    min(supplies.label) as label,
    min(supplies.unit) as unit,
    list_aggregate(list_sort(list(distinct supplies.source_table)), 'string_agg', ', ')
        as source_table
from counts
inner join supplies on counts.variable = supplies.variable
group by all
order by counts.variable;
