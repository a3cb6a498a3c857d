-- What an ingest reports without refusing: one sentence a row.
create temp view findings as
select
    source_file || ' has rows for ' || phase || ', but none of them has a usable diagnosis.'
        as finding,
    false as refuses
from judged_forms
where source_table = 'dxsum'
group by source_file, phase
having count(diagnosis) = 0 and phase is not null
union all
select
    source_file || ': ' || count(*) || ' rows are left out because they have no date, and '
    || if(
        'registry' in (select loaded.name from loaded),
        'REGISTRY gives none.',
        'there is no REGISTRY to date them. Add it to the download.'
    ) as finding,
    false as refuses
from judged_forms
where verdict like '%REGISTRY'
group by source_file
union all
select
    count(*) || ' rows have a visit code that is not known (' || min(visit_code)
    || ', for one). They are placed by their dates.' as finding,
    false as refuses
from judged_forms
where
    not regexp_full_match(
        visit_code, '(4_)?(sc|bl|init|disp|m\d+)|scmri|f|nv|tau|reg|aut|uns\d+|[vy]\d+'
    )
having count(*) > 0
union all
select
    count(*) || ' participants have rows in other tables but none in ROSTER. They are kept.'
        as finding,
    false as refuses
from everyone
where
    'roster' in (select loaded.name from loaded)
    and participant_id not in (select roster.participant_id from source.roster as roster)
having count(*) > 0
union all
select
    'FreeSurfer versions are never pooled: hippocampus, which the cohorts use, holds the newest '
    || 'only. The others are in ' || string_agg(variable, ', ' order by variable)
    || '. UCSFFSX7 covers every phase.' as finding,
    false as refuses
from variables
where starts_with(variable, 'hippocampus_fs')
having count(*) > 0;
