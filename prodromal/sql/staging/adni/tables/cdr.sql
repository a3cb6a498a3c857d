-- The sum of the six boxes, or ADNI's own sum when a box is missing.
select
    *,
    coalesce(cdmemory + cdorient + cdjudge + cdcommun + cdhome + cdcare, shipped_sum)
        as sum_of_boxes
from form_rows;
