-- Orders the diagnoses: CN is 1, MCI 2 and Dementia 3. Any other text is null.
create macro severity(stage_name) as (
    case lower(stage_name) when 'cn' then 1 when 'mci' then 2 when 'dementia' then 3 end
);
