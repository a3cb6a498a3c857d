-- Each filled cell, for each participant of its line. A code for "not asked" is as an empty cell.
-- One for an open end of the scale, such as 5555 for "more than 21", has the amount that it counts.
insert into answers by name
select
    members.participant_id,
    asked.variable,
    case when codes.missing is null then coalesce(codes.amount, cells.code) end as value,
    codes.missing,
    cells.code,
    survey_tables.source_file,
    cells.source_line
from survey_cells as cells
inner join survey_columns as asked on cells.column_id = asked.column_id
inner join survey_tables on asked.source_table = survey_tables.source_table
inner join members
    on asked.source_table = members.source_table and cells.source_line = members.source_line
left join survey_codes as codes on cells.column_id = codes.column_id and cells.code = codes.code
where codes.missing is distinct from 'not_asked';
