-- The five criteria of a landmark cohort in words, in order; null for each that does not apply.
create macro landmark_criteria(stage, entry_variable, paper, max_cdr, min_mmse) as (
    [
        case
            when entry_variable is not null
                then 'No first ' || entry_variable || ' at a diagnosis of ' || upper(stage)
            when upper(stage) = 'CN' then 'Not cognitively unimpaired at entry'
            else 'No diagnosis of MCI before any of dementia'
        end,
        case when upper(stage) = 'CN' then 'Global CDR above ' || max_cdr end,
        case when upper(stage) = 'CN' then 'MMSE below ' || min_mmse end,
        case
            when paper then null
            when upper(stage) = 'CN' then 'Impaired on or before the landmark'
            else 'Dementia on or before the landmark'
        end,
        case when not paper then 'No diagnosis after the landmark' end
    ]
);
