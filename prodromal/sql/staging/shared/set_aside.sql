-- The forms and scans that are not used.
insert into set_aside by name
select
    source_table,
    source_file as file,
    source_line as line,
    participant_id,
    verdict as reason
from judged_forms
where verdict is not null;
