-- A sample has a row per batch, and one with the median over batches, which is preferred.
select
    *,
    coalesce(batch = 'MEDIAN', false)::integer as quality
from form_rows;
