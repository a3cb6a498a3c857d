-- One row per anchor and value dated on or before it, and nothing later.
-- `anchor` is the row of chosen_anchors and `variable` the place in $variables, both from 0.
-- The variable called diagnosis is its severity. A result that reaches the limit is refused.
with known as (
    select
        participant_id,
        date,
        variable,
        value
    from measurements
    union all
    select
        participant_id,
        date,
        'diagnosis' as variable,
        severity(diagnosis) as value
    from diagnoses
)

select
    chosen_anchors.anchor::bigint as anchor,
    list_position($variables, known.variable)::bigint - 1 as variable,
    years_between(known.date, chosen_anchors.anchor_date) as years,
    known.value
from chosen_anchors
inner join known
    on
        chosen_anchors.participant_id = known.participant_id
        and chosen_anchors.anchor_date >= known.date
where known.variable in (select unnest($variables))
limit $most;  -- noqa: AM09
