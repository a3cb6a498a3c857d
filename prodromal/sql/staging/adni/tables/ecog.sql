-- The mean of the answered items, when fewer than half of the 39 are missing.
-- Older exports hold the seven visuospatial items in columns 1-4 and 6-8, and a duplicate field in
-- column 5. Newer ones hold them in 1-7. The layout is decided for each phase of each file.
with layouts as (
    select
        phase,
        count(visspat8) > 0 as is_old
    from form_rows
    group by phase
),

answers as (
    select
        form_rows.*,
        list_value(
            *columns('^(memory|lang|plan|organ|divatt)\d$|^visspat[123467]$'),
            if(layouts.is_old, form_rows.visspat8, form_rows.visspat5)
        ) as items
    from form_rows
    inner join layouts on form_rows.phase is not distinct from layouts.phase
)

select
    *,
    mean_of_most(items) as item_mean
from answers;
