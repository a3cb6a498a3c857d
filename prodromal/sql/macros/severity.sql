-- Orders the diagnoses: CN is 1, MCI 2 and Dementia 3. Any other text is an error.
create macro severity(stage_name) as (
    case
        when stage_name is null then null
        when upper(stage_name) = 'CN' then 1
        when upper(stage_name) = 'MCI' then 2
        when upper(stage_name) = 'DEMENTIA' then 3
        else error('A diagnosis is CN, MCI or Dementia, not ' || stage_name)
    end
);
