-- From DXSUM, or from ADNIMERGE when there is no DXSUM.
insert into diagnoses by name
select
    form.participant_id,
    form.date,
    form.diagnosis,
    form.due_to_ad,
    form.phase,
    participants.site,
    form.source_file,
    form.source_line
from judged_forms as form
inner join participants on form.participant_id = participants.participant_id
where
    form.verdict is null
    and form.diagnosis is not null
    and (form.source_table = 'dxsum' or 'dxsum' not in (select loaded.name from loaded));
