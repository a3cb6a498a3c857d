-- The participants for whom each line speaks: one person of its own cycle, or a whole household.
-- Of the lines that share a key, which by now are copies, only the first.
create temp table members as
with firsts as (
    select
        source_table,
        row_key,
        min(participant_id) as participant_id,
        min(source_line) as source_line
    from survey_rows
    group by source_table, row_key
)

select
    firsts.source_table,
    firsts.source_line,
    respondents.participant_id
from firsts
inner join survey_tables on firsts.source_table = survey_tables.source_table
inner join respondents
    on
        firsts.participant_id = respondents.participant_id
        and survey_tables.cycle = coalesce(respondents.cycle, '')
union
select
    firsts.source_table,
    firsts.source_line,
    member_keys.participant_id
from firsts
inner join member_keys
    on firsts.source_table = member_keys.source_table and firsts.row_key = member_keys.row_key;
