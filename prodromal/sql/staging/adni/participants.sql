-- Everyone in any table. Each trait is its earliest recorded value. ADNIMERGE supplies
-- demographics only when there is no PTDEMOG, and APOE only when there is no APOERES.
insert into participants by name
with demographic_forms as (
    select * from source.ptdemog
),

demographics as (
    select
        participant_id,
        sex,
        education,
        race,
        ethnicity,
        birth_year,
        record_id,
        coalesce(date, visit_date, created_at::date) as recorded_on,
        coalesce(born_in, make_date(birth_year::integer, birth_month::integer, 1)) as birth_date
    from dated('demographic_forms')
    union all by name
    select
        participant_id,
        sex,
        education,
        race,
        ethnicity,
        date as recorded_on,
        coalesce(entry_date, min(date) over (partition by participant_id))
        - round(entry_age * 365.25)::integer as birth_date
    from source.adnimerge
    where 'ptdemog' not in (select loaded.name from loaded)
),

traits as (
    select
        participant_id,
        -- The value comes last in each ordering, so that file order never decides.
        arg_min(sex, (recorded_on, record_id, sex)) as sex,
        arg_min(education, (recorded_on, record_id, education)) as education,
        arg_min(race, (recorded_on, record_id, race)) as race,
        arg_min(ethnicity, (recorded_on, record_id, ethnicity)) as ethnicity,
        coalesce(
            arg_min(birth_date, (recorded_on, record_id, birth_date)),
            make_date(arg_min(birth_year, (recorded_on, record_id, birth_year))::integer, 7, 1)
        ) as birth_date
    from demographics
    group by participant_id
),

genotypes as (
    select
        participant_id,
        record_id,
        coalesce(greatest(edited_at, created_at, stamped_at), '-infinity') as edited_at,
        coalesce(
            len(genotype) - len(replace(genotype, '4', '')),
            (apgen1 = 4)::integer + (apgen2 = 4)::integer
        ) as apoe4
    from source.apoeres
    union all by name
    select
        participant_id,
        apoe4
    from source.adnimerge
    where 'apoeres' not in (select loaded.name from loaded)
),

alleles as (
    select
        participant_id,
        arg_max(apoe4, (edited_at, record_id, apoe4)) as apoe4
    from genotypes
    group by participant_id
),

listings as (
    select
        participant_id,
        -- ADNIGO came between ADNI1 and ADNI2.
        arg_min(phase, replace(phase, 'GO', '1GO')) as phase
    from source.roster
    group by participant_id
)

select
    everyone.participant_id,
    (traits.sex = 'Female')::integer as female,
    traits.education,
    traits.birth_date,
    alleles.apoe4,
    if(contains(traits.race, '|'), 'More than one race', traits.race) as race,
    traits.ethnicity,
    nullif(regexp_extract(everyone.ptid, '^(\d{3})_S_', 1), '') as site,
    phase_of_entry(everyone.participant_id::bigint, listings.phase) as phase
from everyone
left join traits on everyone.participant_id = traits.participant_id
left join alleles on everyone.participant_id = alleles.participant_id
left join listings on everyone.participant_id = listings.participant_id
order by everyone.participant_id::bigint;
