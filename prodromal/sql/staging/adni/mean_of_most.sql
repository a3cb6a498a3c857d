-- The mean of the answered items in a list, when fewer than half are missing.
create temp macro mean_of_most(scores) as (
    if(2 * list_count(scores) > len(scores), list_avg(scores), null)
);
