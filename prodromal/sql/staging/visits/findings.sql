-- What an ingest reports, one sentence a row, and whether that refuses the file.
-- This source has no rule for choosing between two values of one day.
create temp view findings as
with traits as (
    unpivot judged_forms on age, female, education, apoe4 into name variable value value
),

recorded as (
    select
        source_file,
        source_line,
        participant_id,
        date,
        variable,
        value
    from measurements
    union all by name
    select
        source_file,
        min(source_line) as source_line,
        participant_id,
        date,
        variable,
        value
    from traits
    where date is not null
    group by source_file, participant_id, date, variable, value
),

conflicts as (
    select
        source_file || ', lines '
        || list_aggregate(list_sort(list(source_line)), 'string_agg', ' and ')
        || ': participant ' || participant_id || ' has different values of ' || variable
        || ' on one day (' || list_aggregate(list_sort(list(value)), 'string_agg', ', ')
        || '). Keep one row, or correct the time.' as finding,
        min(source_line) as line
    from recorded
    group by source_file, participant_id, date, variable
    having count(*) > 1
)

select
    finding,
    true as refuses
from (
    select * from conflicts
    order by line, finding
    limit 10
) as first_conflicts
union all
select
    'There are ' || count(*) - 10 || ' more such conflicts.' as finding,
    true as refuses
from conflicts
having count(*) > 10
union all
select
    source_file || ': ' || count(*) filter (where date is null)
    || ' rows are left out because they have no time.' as finding,
    count(date) = 0 as refuses
from judged_forms
group by source_file
having count(date) < count(*)
union all
select
    source_file || ', line ' || min(source_line) || ': ' || count(*) || ' rows have a day but no '
    || 'date. Fill in their dates, or remove the date column to use the days.' as finding,
    true as refuses
from judged_forms
where date is null and day is not null
group by source_file;
