-- The sum of a list of item scores; missing if any item is.
create temp macro sum_of_all(scores) as (
    if(list_count(scores) = len(scores), list_sum(scores), null)
);
