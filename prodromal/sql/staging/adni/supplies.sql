-- One row per table, pipeline and variable that the table supplies to `measurements`.
-- Only the best-ranked tables supply a variable, so nothing is counted twice. FreeSurfer versions
-- are never pooled: the newest takes the plain name, and each older one a suffix.
create temp table supplies as
with present as (
    select distinct
        source_table,
        pipeline
    from judged_forms
    where verdict is null
),

offers as (
    select
        offered_variables.*,
        present.pipeline
    from offered_variables
    inner join present on offered_variables.source_table = present.source_table
    qualify offered_variables.rank = min(offered_variables.rank) over (
        partition by offered_variables.variable
    )
)

select
    source_table,
    pipeline,
    position,
    unit,
    if(
        by_pipeline and pipeline < max(pipeline) over (partition by offers.variable),
        offers.variable || '_' || pipeline,
        offers.variable
    ) as variable,
    if(
        by_pipeline and pipeline != 'fs0',
        offers.label || ' (FreeSurfer ' || regexp_replace(pipeline[3:], '(\d)(\d)', '\1.\2') || ')',
        offers.label
    ) as label
from offers;
