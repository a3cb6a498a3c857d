-- One row per line, with the reason in `verdict` if it is not used.
create temp table judged_forms as
with used as (
    select distinct
        source_table,
        source_line
    from members
)

select
    form.source_table,
    survey_tables.source_file,
    form.source_line,
    form.participant_id,
    case
        when used.source_line is not null then null
        when
            form.source_line
            > min(form.source_line) over (partition by form.source_table, form.row_key)
            then 'A copy of another row'
        else 'Joins to nobody'
    end as verdict
from survey_rows as form
inner join survey_tables on form.source_table = survey_tables.source_table
left join used on form.source_table = used.source_table and form.source_line = used.source_line;
