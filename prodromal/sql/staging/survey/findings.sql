-- What an ingest reports, one sentence a row, and whether that refuses the download.
create temp view findings as
with fates as (
    select
        source_table,
        count(*) as lines,
        count(*) filter (where verdict = 'Joins to nobody') as strays,
        min(source_line) filter (where verdict = 'Joins to nobody') as first_stray
    from judged_forms
    group by source_table
),

listed_twice as (
    select participant_id
    from respondents
    group by participant_id
    having count(*) > 1
),

homeless as (
    select
        source_table,
        participant_id
    from member_keys
    except
    select
        source_table,
        participant_id
    from members
)

select
    survey_tables.source_file || ', line ' || fates.first_stray || ': ' || fates.strays || ' of '
    || fates.lines || ' rows join to nobody in ' || survey_tables.census_file
    || case
        when 2 * fates.strays > fates.lines
            then '. Include that file, from the same wave, and check the keys.'
        else ', and are set aside.'
    end as finding,
    2 * fates.strays > fates.lines as refuses
from fates
inner join survey_tables on fates.source_table = survey_tables.source_table
where fates.strays > 0
union all
select
    count(*) || ' participants, such as ' || min(participant_id) || ', are in several cycles, '
    || 'which must be different people. Check the names of the files.' as finding,
    true as refuses
from listed_twice
having count(*) > 0
union all
select
    survey_tables.source_file || ' has no row for the household of ' || count(*)
    || ' participants, such as ' || min(homeless.participant_id) || '.' as finding,
    false as refuses
from homeless
inner join survey_tables on homeless.source_table = survey_tables.source_table
group by survey_tables.source_file;
