-- The most exact report of each death. One known only by year is put at mid-year, and one known
-- only from the form that ended participation at that form's date. None is put before the last
-- diagnosis or measurement.
insert into deaths by name
with adverse_events as (
    select
        *,
        'recadv' as source_table
    from source.recadv
    union all by name
    select
        *,
        'adverse' as source_table
    from source.adverse
),

reports as (
    select
        participant_id,
        source_table,
        source_line,
        death_year,
        -- ADNI writes a bare year as 1 January.
        if(dayofyear(death_date) = 1, null, death_date) as death_date
    from adverse_events
    where died = 1 or outcome = 5 or death_year is not null
    union all by name
    select
        participant_id,
        'neuropath' as source_table,
        source_line,
        death_year
    from source.neuropath
    union all by name
    select
        participant_id,
        'studysum' as source_table,
        source_line,
        reported_on
    from source.studysum
    where reason = 1
    union all by name
    select
        participant_id,
        'treatdis' as source_table,
        source_line,
        coalesce(reported_on, make_date(reported_in::integer, 7, 1)) as reported_on
    from source.treatdis
    where
        list_contains(regexp_extract_all(reasons, '0*(\d+)', 1), if(phase = 'ADNI1', '2', '1'))
),

best_reports as (
    select
        *,
        coalesce(death_date, make_date(death_year::integer, 7, 1), reported_on) as estimate,
        case
            when death_date is not null then 1
            when death_year is not null then 2
            when reported_on is not null then 3
            else 4
        end as vagueness
    from reports
    qualify row_number() over (
        partition by participant_id order by vagueness, estimate, source_table, source_line
    ) = 1
),

last_contacts as (
    select
        participant_id,
        max(date) as date
    from judged_forms
    where verdict is null and participant_id in (select reports.participant_id from reports)
    group by participant_id
)

select
    best_reports.participant_id,
    if(best_reports.estimate is null, null, greatest(best_reports.estimate, last_contacts.date))
        as death_date,
    ['day', 'year', 'report', 'unknown'][best_reports.vagueness] as known_to,
    loaded.file as source_file,
    best_reports.source_line
from best_reports
inner join loaded on best_reports.source_table = loaded.name
left join last_contacts on best_reports.participant_id = last_contacts.participant_id;
