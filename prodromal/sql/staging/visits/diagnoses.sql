-- Of two diagnoses on one day, the more severe.
insert into diagnoses by name
select
    participant_id,
    date,
    diagnosis,
    site,
    source_file,
    source_line
from judged_forms
where verdict is null and diagnosis is not null
qualify row_number() over (
    partition by participant_id, date order by severity(diagnosis) desc, source_line asc
) = 1;
