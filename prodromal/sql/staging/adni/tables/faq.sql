-- ADNI's total, or else the sum of all ten items. Answer codes 0 to 5 score 0, 0, 1, 1, 2 and 3.
select
    *,
    list_value(*columns('^faq')) as answers,
    coalesce(
        shipped_total,
        sum_of_all([[0, 0, 1, 1, 2, 3][answer::integer + 1] for answer in answers])
    ) as total
from form_rows;
