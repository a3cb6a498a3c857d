-- Each filled cell, for each participant of its line. A code for "not asked" is as an empty cell.
insert into answers by name
select
    members.participant_id,
    survey_columns.variable,
    case when survey_codes.missing is null then cells.code end as value,
    survey_codes.missing,
    cells.code,
    survey_tables.source_file,
    cells.source_line
from survey_cells as cells
inner join members
    on cells.source_table = members.source_table and cells.source_line = members.source_line
inner join survey_tables on cells.source_table = survey_tables.source_table
inner join survey_columns
    on
        cells.source_table = survey_columns.source_table
        and cells.column_name = survey_columns.column_name
left join survey_codes
    on
        cells.source_table = survey_codes.source_table
        and cells.column_name = survey_codes.column_name
        and cells.code = survey_codes.code
where survey_codes.missing is distinct from 'not_asked';
