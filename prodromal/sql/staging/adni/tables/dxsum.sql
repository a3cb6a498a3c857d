-- Old downloads spread the diagnosis over three columns, by phase.
select
    *,
    coalesce(stated, dxcurren, dxchange) as diagnosis,
    case diagnosis
        when 'MCI' then dxmdue = 1
        -- ADNI1 has no DXDDUE: its third state was AD itself.
        when 'Dementia' then coalesce(dxddue = 1, dxad = 1, nullif(phase = 'ADNI1', false))
    end::integer as due_to_ad,
    severity(diagnosis) as quality
from form_rows;
