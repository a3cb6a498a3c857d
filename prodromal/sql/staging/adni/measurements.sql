-- Each value of each form that is used, as a row.
insert into measurements by name
select
    form.participant_id,
    form.date,
    supplies.variable,
    form.scores[supplies.position] as value,
    form.phase,
    participants.site,
    form.batch,
    form.limits[supplies.position] as assay_limit,
    form.source_file,
    form.source_line
from judged_forms as form
inner join supplies
    on
        form.source_table = supplies.source_table
        and form.pipeline is not distinct from supplies.pipeline
inner join participants on form.participant_id = participants.participant_id
where form.verdict is null and form.scores[supplies.position] is not null;
