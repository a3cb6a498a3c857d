-- The visits that took place, from REGISTRY, or else ADNIMERGE, or else the dates of diagnoses.
-- ADNI spreads baseline over screening and baseline visits, so a screening visit is folded into a
-- baseline that follows within 180 days.
insert into visits by name
with held as (
    select
        participant_id,
        date,
        phase,
        coalesce(visit_month, visit_code) as visit_code
    from source.registry
    where
        conducted is distinct from 0
        and visit_type is distinct from if(phase in ('ADNIGO', 'ADNI2'), 3, 4)
        and visit_type is distinct from 4
    union all
    select
        participant_id,
        date,
        phase,
        visit_month as visit_code
    from source.adnimerge
    where 'registry' not in (select loaded.name from loaded)
    union all
    select
        participant_id,
        date,
        phase,
        null as visit_code
    from diagnoses
    where not exists (
        select 1 from loaded
        where loaded.name in ('registry', 'adnimerge')
    )
),

baselines as (
    select
        participant_id,
        min(date) as date
    from held
    where visit_code in ('bl', 'v03', '4_bl')
    group by participant_id
)

select
    held.participant_id,
    held.date,
    min((held.visit_code, held.phase))[2] as phase,
    min(held.visit_code) as visit_code,
    if(
        min(held.visit_code) in ('bl', 'v03', '4_bl'),
        0,
        try_cast(regexp_extract(min(held.visit_code), '^m(\d+)$', 1) as integer)
    ) as nominal_month
from held
left join baselines on held.participant_id = baselines.participant_id
where
    held.date is not null
    and not coalesce(
        held.visit_code in ('sc', 'scmri', 'v01', 'v02', '4_sc')
        and baselines.date - held.date between 0 and 180,
        false
    )
group by held.participant_id, held.date;
