-- A variable is numeric if any cycle shows it to be.
insert into questions by name
with counts as (
    select
        variable,
        count(value) as participants
    from answers
    group by variable
)

select
    asked.variable,
    arg_max(asked.label, survey_tables.rank) as label,
    min(asked.domain) as domain,
    min(asked.domain_label) as domain_label,
    max(asked.kind) as kind,
    min(asked.role) as role,
    string_agg(asked.source_table, ', ' order by survey_tables.rank) as source_table,
    coalesce(min(counts.participants), 0) as participants
from survey_columns as asked
inner join survey_tables on asked.source_table = survey_tables.source_table
left join counts on asked.variable = counts.variable
group by asked.variable
order by asked.variable;
