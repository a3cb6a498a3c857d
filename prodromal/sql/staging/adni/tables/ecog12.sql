-- The mean of the answered items, when fewer than half of the 12 are missing.
select
    *,
    list_value(*columns('^ecog(pt|sp)\d+$')) as items,
    mean_of_most(items) as item_mean
from form_rows;
