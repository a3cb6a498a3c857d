-- A result beyond an assay limit keeps a number and a flag: dropping it would remove exactly the
-- most normal and the most abnormal people. The number is the laboratory's extrapolation where it
-- gives one, and otherwise the limit. Old files flag the value (">1700"), new ones the comment.
with remarks as (
    select
        *,
        -- Whole tokens only: a search for "Tau<8" would also find "PTau<8".
        regexp_extract(comment, '(?i)\babeta42 *([<>]) *(\d+)', ['side', 'bound']) as abeta42_note,
        regexp_extract(comment, '(?i)(?:^|[^\w-])tau *([<>]) *(\d+)', ['side', 'bound'])
            as tau_note,
        regexp_extract(comment, '(?i)\bp-?tau *([<>]) *(\d+)', ['side', 'bound']) as ptau_note,
        regexp_extract(comment, '(?i)recalculated abeta\w* result *= *([\d.]+)', 1) as recalculated,
        map { '<': 'below', '>': 'above' } as sides
    from form_rows
)

select
    *,
    coalesce(try_cast(recalculated as double), abeta42, try_cast(abeta42_note['bound'] as double))
        as abeta42_value,
    coalesce(tau, try_cast(tau_note['bound'] as double)) as tau_value,
    coalesce(ptau, try_cast(ptau_note['bound'] as double)) as ptau_value,
    coalesce(abeta42_limit, sides[abeta42_note['side']]) as abeta42_flag,
    coalesce(tau_limit, sides[tau_note['side']]) as tau_flag,
    coalesce(ptau_limit, sides[ptau_note['side']]) as ptau_flag
from remarks;
