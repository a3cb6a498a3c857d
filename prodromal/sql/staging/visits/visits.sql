-- Every day on which a participant has a row.
insert into visits by name
select distinct
    participant_id,
    date
from judged_forms
where verdict is null;
