-- Each value as a row. Rows of one day that hold different variables complete each other; two
-- values of one variable both stay here, and `findings` refuses the file.
insert into measurements by name
select
    form.participant_id,
    form.date,
    supplies.variable,
    form.scores[supplies.position] as value,
    min(form.site) as site,
    min(form.source_file) as source_file,
    min(form.source_line) as source_line
from judged_forms as form
cross join supplies
where form.verdict is null and form.scores[supplies.position] is not null
group by form.participant_id, form.date, supplies.variable, form.scores[supplies.position];
